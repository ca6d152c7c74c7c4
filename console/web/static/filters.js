// The search page's filters, and how many people they keep.
import { Failure, call } from "./api.js";
import { check, field, fill, h, input, latestOnly, select, trouble } from "./dom.js";
import { RACES, SEXES, plural } from "./words.js";

const OLDEST = 130;

const anyOf = (codes) => [["", "Any"], ...Object.entries(codes)];

/** The filter and the agencies, as a SearchRequest has them. */
export function chosenFilters(form) {
  const values = new FormData(form);
  const [sex, race, from, to, offense_date] =
    ["sex", "race", "age_from", "age_to", "offense_date"].map((name) => values.get(name) ?? "");
  const age = from || to ? `${from || 0}-${to || OLDEST}` : "";
  if (age && !offense_date) throw new Failure("an age needs the date of the offense; give that too");
  return { filter: { sex, race, age, offense_date }, agencies: values.getAll("agency") };
}

/** Its `count` method says anew what the form's filters keep. */
export function filters(policy) {
  const age = (name, label) => field(label, input(name, { type: "number", min: 0, max: OLDEST }));
  const [counties, kept, errors] = [h("div.counties"), h("div.kept", { role: "status" }), trouble()];
  const section = h("section", {},
    h("h2", {}, "Filters"),
    policy.demographic_filters
      ? h("div.pairs", {},
        field("Sex", select("sex", anyOf(SEXES))), field("Race", select("race", anyOf(RACES))),
        age("age_from", "Age from"), age("age_to", "Age to"))
      : h("p.note", {}, "The policy does not permit filters by sex, race or age."),
    h("fieldset", {}, h("legend", {}, "Counties (all, unless you tick some)"), counties),
    kept, errors);

  const count = latestOnly(
    async (form) => call("Examination/Count", chosenFilters(form)),
    ({ people, estimated, coverage }) => {
      if (!counties.children.length) {
        fill(counties, coverage.feeds.map(({ agency }) => check(agency, "agency", { value: agency })));
      }
      fill(kept,
        h("p", {}, h("strong", {}, `${estimated ? "About " : ""}${plural(people, "person", "people")}`),
          ` would be searched, in ${plural(coverage.searched, "booking")}.`),
        h("p.note", {}, "Records that leave a field unknown are kept."),
        coverage.withheld.length > 0 && h("p.note", {}, `Not open to you: ${coverage.withheld.join(", ")}.`),
        !coverage.complete && h("p.warning", {}, "Part of the gallery cannot be reached, and is not counted. See Health."));
    });
  section.count = async (form) => {
    await errors.attempt(() => count(form));
    if (errors.textContent) fill(kept);
  };
  return section;
}
