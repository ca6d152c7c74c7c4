// The cases, and all that happened in one. Its number stays out of the address and the history.
import { call, download, stream } from "./api.js";
import { action, button, field, fill, h, input, latestOnly, picture, table, trouble } from "./dom.js";
import { LEAD_HEADINGS, leadRow } from "./leads.js";
import { listLink } from "./list.js";
import { pagedTable } from "./paged.js";
import { searchWith } from "./search.js";
import { may } from "./session.js";
import { capital, when } from "./words.js";

let chosen = null;

export const caseLink = (file) => h("a", { href: "#/cases", onclick: () => (chosen = file) }, file.case_id);

export async function casesPage() {
  const [detail, errors] = [h("div.column.document", {}, h("p.note", {}, "Choose a case, or type its number.")), trouble()];
  const read = latestOnly(
    ({ case_id, agency }) => stream("Cases/OpenCase", { case_id, agency, brief: true }),
    (items) => {
      chosen = items[0].case;
      fill(detail, contents(items, open));
      detail.querySelector("h2").focus();
    });
  const open = (file) => errors.attempt(() => read(file));
  const number = input("case_id", { required: true });
  const onsubmit = action(errors, () => read({ case_id: number.value }));
  const [all] = await Promise.all([
    pagedTable({
      label: "Cases", method: "Cases/ListCases", none: "There are no cases yet. A search begins one.",
      headings: ["Case", "Agency", "Last search"],
      row: (file) => [button(file.case_id, () => open(file), { class: "link" }), file.agency, file.last_search.slice(0, 10)],
    }),
    chosen && open(chosen),
  ]);
  return h("div.cases", {},
    h("div.column", {},
      h("h1", {}, "Cases"),
      h("form.row", { onsubmit }, field("Case number", number), h("button", {}, "Open")),
      errors, all),
    detail);
}

function contents([{ case: file }, ...items], reopen) {
  const { case_id, agency, reviewers } = file;
  const [composites, searches, leads, events] = ["composite", "search", "lead", "event"].map((kind) => items.flatMap((item) => item[kind] ?? []));
  const [errors, reviewer] = [trouble(), input("reviewer", { required: true })];
  const exporting = action(errors, () => download("disclosure", { case_id, agency }, `disclosure-${when(new Date().toISOString()).replace(/\D/g, "")}.zip`));
  const naming = action(errors, async () => {
    await call("Cases/NameReviewer", { case_id, agency, reviewer: reviewer.value });
    await reopen(file);
  });
  return [
    h("div.row", {},
      h("h2.title", { tabindex: -1 }, `Case ${case_id}`, agency && `, ${agency}`),
      button("Export for disclosure", exporting, { class: "primary" })),
    h("p.note", {}, "The export is one zip with every search, probe, candidate and decision. It is recorded, and is not encrypted."),
    errors,
    composites.length > 0 && [
      h("h3", {}, "Composites that witnesses built"),
      h("div.built", {}, composites.map((each) => h("figure", {},
        picture(each.file, "A composite", "Erased"),
        h("figcaption.note", {}, `${when(each.time)} UTC, ${each.user}`),
        each.file && may("Examination/Search") && button("Search with it", action(errors, () => searchWith(each)))))),
    ],
    h("h3", {}, "Searches"),
    table("Searches", ["Made (UTC)", "By", "Offense", "Outcome", "Listed>"], searches.toReversed().map((each) => [
      listLink(when(each.time), `results/${each.response.search_id}`),
      each.user,
      each.request.offense,
      [h(each.outcome === "partial" ? "strong.alarm" : "span", {}, capital(each.outcome)),
        each.response.error && `: ${each.response.error}`],
      each.listed,
    ])),
    h("h3", {}, "Leads"),
    leads.length ? table("Leads", LEAD_HEADINGS, leads.map(leadRow(errors))) : h("p.note", {}, "None."),
    h("h3", {}, "Reviewers from other agencies"),
    h("p.note", {}, reviewers.join(", ") || "None."),
    may("Cases/NameReviewer")
      && h("form.row", { onsubmit: naming }, field("An examiner's name", reviewer), h("button", {}, "Let them review")),
    events.length > 0 && h("details", {},
      h("summary", {}, `Views, exports and verifications (${events.length})`),
      h("ul", {}, events.map(({ time, user, what }) => h("li", {}, `${when(time)} UTC: ${user} ${what}`)))),
  ];
}
