// The list that is open, new or past, and the order in which it is shown. It is only in memory.
import { stream } from "./api.js";
import { h } from "./dom.js";
import { caller } from "./session.js";

const OF_A_RANK = / at rank (\d+)/;

let list = null;

/** It outlasts a reload, which must not give the ranks away. */
export const blind = {
  get isOn() {
    return sessionStorage.getItem("blind") === "on";
  },
  set isOn(value) {
    sessionStorage.setItem("blind", value ? "on" : "off");
  },
};

export function keepNew(request, response) {
  const { name, agency } = caller.user;
  const search = { request, response, user: name, time: new Date().toISOString() };
  list = { ...search, case: { case_id: request.case_id, agency }, leads: [], finding: "" };
}

/** A link from elsewhere, which reads the list anew, with whatever has happened since. */
export const listLink = (label, path) => h("a", { href: `#/${path}`, onclick: () => (list = null) }, label);

export async function openList(search_id) {
  if (list?.response.search_id === search_id) return list;
  const [file, { search }, ...leads] = await stream("Cases/OpenSearch", { search_id });
  return (list = { ...search, case: file.case, leads: leads.map(({ lead }) => lead), finding: "" });
}

export const leadOn = ({ leads }, { rank }) => leads.find(({ candidate }) => candidate.rank === rank);

/** By rank; or when blind, in a shuffled order that is always the same for one search. */
export function inOrder({ response: { candidates, search_id } }) {
  const order = [...candidates];
  let state = parseInt(search_id.slice(-8), 16) || 1;
  for (let last = order.length - 1; blind.isOn && last > 0; last--) {
    state = (state * 48271) % 0x7fffffff;
    const other = Math.floor((state / 0x7fffffff) * (last + 1));
    [order[last], order[other]] = [order[other], order[last]];
  }
  return order;
}

/** Whatever shows a candidate of a partial list must say so. */
export const partialBanner = ({ response: { coverage } }) =>
  coverage?.complete === false && h("p.partial", { role: "alert" }, coverage.summary);

/** Those on one candidate, without the rank that they name; or else those on the whole search. */
export const warningsOn = ({ response }, candidate) => response.warnings
  .filter((each) => each.match(OF_A_RANK)?.[1] === candidate?.rank.toString())
  .map((each) => each.replace(OF_A_RANK, ""));
