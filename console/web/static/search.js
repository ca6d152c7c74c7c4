// The search page. It is kept as it was left, so that one can change a filter and search again.
import { Failure, call } from "./api.js";
import { Composites } from "./composites.js";
import { acceptDrops, action, button, check, field, fill, h, input, select, trouble } from "./dom.js";
import { chosenFilters, filters } from "./filters.js";
import { blind, keepNew } from "./list.js";

const LENGTHS = [20, 50, 100, 200];
const UNAVAILABLE = 503;

let page = null;

export async function searchPage() {
  page ??= build(await call("Governance/GetPolicy"));
  page.elements.blind.checked = blind.isOn;
  page.count();
  return page;
}

document.addEventListener("paste", ({ clipboardData: { files } }) => {
  if (page?.isConnected && files.length) page.take([...files]);
});

/** Opens an empty search page, with a composite that a witness has built. */
export async function searchWith({ file, case_id, offense, composite_id }) {
  page = build(await call("Governance/GetPolicy"));
  [page.elements.case_id.value, page.elements.offense.value] = [case_id, offense];
  page.take([new File([Uint8Array.fromBase64(file.split(",")[1])], `composite-${composite_id}.png`)]);
  location.hash = "#/search";
}

export const offenseControl = ({ offenses }) => offenses.length
  ? select("offense", [["", "Choose one"], ...offenses.map((each) => [each, each])], { required: true })
  : input("offense", { required: true, maxlength: 200 });

function build(policy) {
  const [errors, filtering] = [trouble(), filters(policy)];
  const submit = h("button.primary");
  const kinds = [["sketch", "Sketch"], ["photo", "Photo"], ["covered", "Covered photo"]];
  const kind = select("kind", kinds, { onchange: () => composites.refresh() });
  const composites = new Composites(
    () => kind.value,
    (count) => fill(submit, count > 1 ? `Search with ${count} composites fused` : "Search"));
  const lengths = new Set(LENGTHS.map((each) => Math.min(each, policy.max_candidates)).toReversed());
  const form = h("form.search", { onsubmit: action(errors, () => search(form, composites)) },
    h("div.column", { oninput: ({ target }) => ["case_id", "offense"].includes(target.name) || form.count() },
      h("section", {},
        h("h1", {}, "Search"),
        field("Case number", input("case_id", { required: true, maxlength: 200, "data-start": true })),
        field("Offense", offenseControl(policy)),
        field("Date of the offense", input("offense_date", { type: "date", max: "9999-12-31" }))),
      filtering),
    composites.stage,
    h("div.column.last", {},
      composites.matchers,
      h("section.go", { "aria-label": "Options" },
        h("div.pairs", {},
          field("The image is a", kind),
          field("People to list", select("top", [...lengths].map((each) => [each, each])))),
        check("Blind first look: shuffled, with no ranks", "blind"),
        check("Search the mirror image too", "both_ways"),
        check("Accept a partial result", "allow_partial"),
        errors,
        h("div.row", {}, submit, button("Clear all", clear)))));

  form.count = () => filtering.count(form);
  form.take = (files) => composites.take(files);
  acceptDrops(form, ({ files }) => form.take([...files]));
  return form;
}

function clear() {
  page = null;
  dispatchEvent(new Event("hashchange"));
}

async function search(form, composites) {
  const { case_id, offense, top, both_ways, allow_partial } = form.elements;
  const request = {
    ...composites.request(),
    ...chosenFilters(form),
    case_id: case_id.value,
    offense: offense.value,
    top: Number(top.value),
    portraits: Number(top.value),
    both_ways: both_ways.checked,
    allow_partial: allow_partial.checked,
  };
  const response = await call("Examination/Search", request).catch((error) => {
    if (error.status === UNAVAILABLE && !request.allow_partial && /shards/.test(error.message)) {
      error.message += " To search the rest meanwhile, tick “Accept a partial result”.";
    }
    throw error;
  });
  if (response.error) throw new Failure(response.error);
  blind.isOn = form.elements.blind.checked;
  keepNew(request, response);
  location.hash = `#/results/${response.search_id}`;
}
