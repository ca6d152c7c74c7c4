// A candidate's lead: marking it, the second examiner's review, and its report.
import { call, download } from "./api.js";
import { action, button, field, fill, h, shortcut, textarea, trouble } from "./dom.js";
import { leadOn } from "./list.js";
import { caller, may } from "./session.js";
import { LEAD_STATES, when } from "./words.js";

export const reportButton = ({ lead_id }, errors) =>
  button("Lead report", action(errors, () => download("lead-report", { lead_id }, `lead-${lead_id}.html`)));

export function decision(list, candidate) {
  const [section, errors] = [h("section.decision"), trouble()];
  const { search_id } = list.response;
  // What is typed outlasts a look at another candidate.
  const drafts = (list.drafts ??= {});

  function form(label, buttons, send) {
    const reasons = textarea("reasons", {
      required: true, maxlength: 10_000, rows: 3,
      oninput: () => (drafts[candidate.rank] = reasons.value),
      ...shortcut("m", "Write the reasons"),
    });
    reasons.value = drafts[candidate.rank] ?? "";
    const onsubmit = action(errors, async ({ submitter }) => {
      const lead = await send(reasons.value, submitter.value);
      list.leads = [...list.leads.filter(({ lead_id }) => lead_id !== lead.lead_id), lead];
      delete drafts[candidate.rank];
      draw();
      section.querySelector("h2").focus();
    });
    return h("form", { onsubmit }, field(label, reasons), h("div.row", {}, buttons));
  }

  const marking = () => form(
    "Reasons: what you compared, and what you saw",
    h("button.primary", {}, "Mark as a possible lead"),
    (reasons) => call("Cases/MarkLead", { candidate: { search_id, rank: candidate.rank }, reasons }));

  const reviewing = ({ lead_id }) => form(
    "Your own reasons. A review is final.",
    [h("button", { value: "agree" }, "Agree"), h("button", { value: "disagree" }, "Disagree")],
    (reasons, verdict) => call("Cases/ReviewLead", { lead_id, agree: verdict === "agree", reasons }));

  function draw() {
    const lead = leadOn(list, candidate);
    const isOpen = candidate.record && may("Cases/MarkLead");
    if (!lead) return fill(section, isOpen && [h("h2", {}, "Possible lead"), marking(), errors]);
    const isOwn = lead.marked.user === caller.user.name;
    return fill(section,
      h("h2", { tabindex: -1 }, `Possible lead: ${LEAD_STATES[lead.state].toLowerCase()}`),
      opinion("Marked", lead.marked),
      lead.reviewed && opinion("Reviewed", lead.reviewed),
      lead.state === "waiting" && isOpen && (isOwn
        ? h("p.note", {}, "Another examiner finds it under Leads. There is no report until they agree.")
        : reviewing(lead)),
      lead.state === "agreed" && candidate.record && reportButton(lead, errors),
      errors);
  }

  return draw();
}

const opinion = (verb, { user, time, reasons }) => [
  h("p.note", {}, `${verb} by ${user}, ${when(time)} UTC`),
  h("blockquote", {}, reasons || "The reasons were erased with the record."),
];
