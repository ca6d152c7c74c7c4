// One candidate beside the probe, with the scores, the other bookings and any lead.
import { call } from "./api.js";
import { button, facts, fill, h, latestOnly, pause, shortcut, trouble } from "./dom.js";
import { decision } from "./decision.js";
import { blind, inOrder, openList, partialBanner, warningsOn } from "./list.js";
import { Regions } from "./regions.js";
import { settings } from "./session.js";
import { viewer } from "./viewer.js";
import { RACES, SEXES, booking, component, nameOf, sentence } from "./words.js";

// Each whole photo that is fetched is recorded as viewed, so those that are paged past are not.
const DWELL_MILLISECONDS = 120;

/** `which` is a place in the grid, from 1, or "lead-" and a lead's id. */
export async function comparePage(id, which) {
  const list = await openList(id);
  const order = inOrder(list);
  const marked = list.leads.find(({ lead_id }) => which === `lead-${lead_id}`);
  const at = marked ? order.findIndex(({ rank }) => rank === marked.candidate.rank) : which - 1;
  const candidate = order[at];
  if (!candidate) throw new Error("That list has no such candidate. Open the search from its case.");
  list.lastSeen = candidate.rank;

  const regions = new Regions(() => refetch(false), () => pictures.draw(), !blind.isOn);
  const [pictures, errors, person] = [viewer(regions), trouble(), h("div")];
  let [shown, isStale] = [0, true];
  const link = (label, place, key, does) =>
    order[place] && h("a.button", { href: `#/compare/${id}/${place + 1}`, ...shortcut(key, does) }, label);
  const fetchPhoto = latestOnly(
    () => call("Cases/Compare", {
      candidate: { search_id: id, rank: candidate.rank }, booking: shown, probe: pictures.probe, ...regions.request(),
    }),
    (comparison) => {
      regions.show(comparison);
      // Otherwise the pictures stay, and with them the focus on a landmark.
      if (isStale) pictures.show(comparison, booking(comparison.record));
      isStale = false;
      fill(person, particulars(comparison.record), !comparison.whole
        && h("p.warning", {}, "The photo has been replaced since. This is the portrait that was listed."));
    });

  function refetch(hasNewPictures) {
    isStale ||= hasNewPictures;
    return errors.attempt(fetchPhoto);
  }

  function view(number) {
    shown = number;
    regions.forget("photo");
    refetch(true);
  }

  pictures.addEventListener("probe", () => {
    regions.forget("probe");
    refetch(true);
  });

  const page = h("div.compare", {},
    h("div.column", {},
      partialBanner(list),
      h("div.row.bar", {},
        h("a.button", { href: `#/results/${id}`, ...shortcut("Escape", "Back to the grid") }, "Results"),
        h("h1", {}, nameOf(candidate)),
        h("span", {}, blind.isOn ? `${at + 1} of ${order.length}, shuffled` : `Rank ${candidate.rank} of ${order.length}`),
        link("Previous", at - 1, "ArrowLeft", "The previous candidate"),
        link("Next", at + 1, "ArrowRight", "The next candidate")),
      errors,
      pictures,
      h("p.notice", {}, settings.notice)),
    h("aside", { "aria-label": "The candidate" },
      h("div.column", { tabindex: 0, role: "group", "aria-label": "Record and scores" },
        candidate.since && h("p.warning", {}, `This record is ${candidate.since} since the search.`),
        warningsOn(list, candidate).map((each) => h("p.warning", {}, sentence(each))),
        regions.element,
        person,
        bookings(candidate, view),
        !blind.isOn && scores(candidate)),
      decision(list, candidate)));

  const { probe_portrait, more_portraits } = list.response;
  const small = { probes: [probe_portrait, ...more_portraits], face: candidate.portrait, whole: candidate.portrait };
  pictures.show(small, candidate.record ? booking(candidate.record) : nameOf(candidate));
  if (candidate.record) {
    fill(person, particulars(candidate.record));
    pause(DWELL_MILLISECONDS).then(() => page.isConnected && view(0));
  }
  return page;
}

const particulars = (record) => facts({
  Booking: `${booking(record)}${record.booking_date && `, ${record.booking_date}`}`,
  Name: record.name,
  "State id": record.person_id,
  Born: record.dob || "Unknown",
  "Sex, race": `${SEXES[record.sex] ?? "Unknown"}, ${RACES[record.race] ?? "unknown"}`,
});

function scores({ score, chance, matchers, mirrored, first_rank }) {
  const rows = Object.entries(matchers).map(([name, z]) => [component(name), z]).sort();
  const most = Math.max(6, ...Object.values(matchers));
  return h("section", {},
    h("h2", {}, `Score ${score.toFixed(2)}, by chance ${chance}`),
    first_rank > 0 && h("p.note", {}, `By this score alone the rank was ${first_rank}.`),
    mirrored && h("p.note", {}, "These are of the composite's mirror image."),
    h("div.scores", {}, rows.map(([name, z]) => [
      h("span", {}, name),
      h("meter", { min: 0, max: most, value: z, "aria-label": name }),
      h("span.number", {}, z.toFixed(1)),
    ])),
    h("p.note", {}, settings.chance));
}

function bookings({ record, other_bookings: others }, view) {
  if (!others.length) return null;
  return h("section", {},
    h("h2", {}, "Bookings under this state id"),
    h("div.bookings", {}, [record, ...others].map((each, number) => h("p", {},
      button(booking(each), () => view(number), { class: "link" }), " ",
      h("span.note", {}, [each.booking_date, !number && "the one scored"].filter(Boolean).join(", "))))));
}
