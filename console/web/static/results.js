// A list as a grid of photos, beside its probe.
import { caseLink } from "./cases.js";
import { check, facts, fill, h, input, picture, shortcut } from "./dom.js";
import { blind, inOrder, leadOn, openList, partialBanner, warningsOn } from "./list.js";
import { settings } from "./session.js";
import { LEAD_STATES, RACES, SEXES, booking, component, nameOf, number, plural, sentence, when } from "./words.js";

const FIRST_SCREEN = 18;

export async function resultsPage(id) {
  const list = await openList(id);
  const [grid, shown] = [h("ul.grid", { "aria-label": "Candidates", onkeydown: step }), h("span", { role: "status" })];
  const finder = input("find", {
    type: "search",
    value: list.finding,
    placeholder: "Find a name or id",
    "aria-label": "Find a name or id",
    oninput: find,
    onkeydown: (event) => {
      if (!["Enter", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      visibleCards(grid)[0]?.focus();
    },
    ...shortcut("/", "Find a name or id"),
  });

  function draw() {
    const order = inOrder(list);
    fill(grid, order.map((candidate, place) => card(list, candidate, place)));
    find();
    loadWhenNear(grid, order);
  }

  function find() {
    const words = folded((list.finding = finder.value)).split(/[\s,]+/);
    for (const item of grid.children) item.hidden = !words.every((word) => item.names.includes(word));
    const [cards, all] = [visibleCards(grid), plural(grid.children.length, "person", "people")];
    fill(shown, finder.value ? `${number(cards.length)} of ${all}` : all, blind.isOn && ", shuffled");
    const start = cards.find((each) => each.rank === list.lastSeen) ?? cards[0];
    for (const each of cards) {
      each.tabIndex = each === start ? 0 : -1;
      each.toggleAttribute("data-start", each === start);
    }
  }

  draw();
  return h("div.results", {},
    about(list),
    h("div.column", {},
      partialBanner(list),
      h("div.row.bar", {},
        h("h1", {}, "Results"), shown, finder,
        check("Blind: shuffled, with no ranks", "blind", {
          checked: blind.isOn,
          onchange: ({ target }) => {
            blind.isOn = target.checked;
            draw();
          },
          ...shortcut("b", "Hide or show ranks and scores"),
        })),
      h("p.notice", {}, settings.notice, " ", h("span", {}, "Nearly everyone listed is someone else.")),
      list.response.error && h("p.error", {}, `This search gave no list. ${sentence(list.response.error)}`),
      !list.response.error && !grid.children.length && h("p", {}, "Nobody was searched. Widen the filters, and search again."),
      grid));
}

/** In the same way whatever the letter case or the accents. */
const folded = (text) => text.normalize("NFKD").replace(/\p{Mark}/gu, "").toLowerCase();
const visibleCards = (grid) => [...grid.querySelectorAll("li:not([hidden]) > a")];

function card(list, candidate, place) {
  const { record, rank, score, chance, other_bookings: others } = candidate;
  const lead = leadOn(list, candidate);
  const link = h("a.card", { href: `#/compare/${list.response.search_id}/${place + 1}` },
    candidate.portrait ? h("img", { alt: "", width: 192, height: 240 }) : picture(""),
    !blind.isOn && h("span.rank", {}, rank),
    h("strong", {}, nameOf(candidate)),
    record && h("span", {}, booking(record)),
    !blind.isOn && h("span.score", {}, `${score.toFixed(2)}, by chance ${chance}`),
    h("span.tags", {},
      lead && h("span.tag.lead", {}, LEAD_STATES[lead.state]),
      record && candidate.since && h("span.tag", {}, `${candidate.since} since`),
      candidate.mirrored && h("span.tag", {}, "mirrored"),
      others.length > 0 && h("span.tag", {}, `${others.length + 1} bookings`),
      warningsOn(list, candidate).length > 0 && h("span.tag", {}, "see the note")));
  link.rank = rank;
  const names = (record ? [record, ...others] : []).flatMap((each) => [each.name, each.record_id, each.person_id]);
  return Object.assign(h("li", {}, link), { names: folded(names.join(" ")) });
}

/** Loading all the portraits at once would hold up the first screen. */
function loadWhenNear(grid, order) {
  const items = [...grid.children];
  const load = (item) => item.querySelector("img:not([src])")?.setAttribute("src", order[items.indexOf(item)].portrait);
  const watcher = new IntersectionObserver(
    (changes) => changes.forEach(({ isIntersecting, target }) => isIntersecting && load(target)),
    { root: grid, rootMargin: "50%" });
  items.slice(0, FIRST_SCREEN).forEach(load);
  items.forEach((item) => watcher.observe(item));
}

function step(event) {
  const grid = event.currentTarget;
  const [cards, columns] = [visibleCards(grid), getComputedStyle(grid).gridTemplateColumns.split(" ").length];
  const at = cards.indexOf(event.target);
  const next = cards[{
    ArrowLeft: at - 1, ArrowRight: at + 1, ArrowUp: at - columns, ArrowDown: at + columns,
    Home: 0, End: cards.length - 1,
  }[event.key]];
  if (!next || event.altKey) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

function about(list) {
  const { request, response, time, user } = list;
  const { filter, more, agencies, components } = request;
  const probes = [response.probe_portrait, ...response.more_portraits];
  const wanted = [SEXES[filter.sex], RACES[filter.race], filter.age && `aged ${filter.age}`, ...agencies];
  return h("aside.about", { "aria-label": "The search" },
    h("div.probes", {}, probes.map((each, at) => picture(each, `Composite ${at + 1}`, "The probe cannot be shown"))),
    h("div.column", { tabindex: 0, role: "group", "aria-label": "Its settings and coverage" },
      response.coverage && h("p", {}, response.coverage.summary),
      warningsOn(list).map((each) => h("p.warning", {}, sentence(each))),
      facts({
        Case: caseLink(list.case),
        Offense: `${request.offense} ${filter.offense_date}`,
        Made: `${when(time)} UTC, by ${user}`,
        Filters: wanted.filter(Boolean).join(", ") || "None",
        Counted: components.map(component).join("; "),
        Eyes: [request, ...more].some((each) => each.eye_positions) && "Placed by hand",
      }),
      h("p.note", {}, settings.chance),
      h("p.note", {}, response.coverage?.imports)));
}
