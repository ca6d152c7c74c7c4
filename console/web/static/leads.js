// The second examiner's queue, and all other leads.
import { reportButton } from "./decision.js";
import { h, trouble } from "./dom.js";
import { listLink } from "./list.js";
import { pagedTable } from "./paged.js";
import { may, settings } from "./session.js";
import { LEAD_STATES, booking, nameOf, when } from "./words.js";

export const LEAD_HEADINGS = ["Candidate", "Booking", "Case", "Marked (UTC)", "By", "State", "Report"];

export const leadRow = (errors) => (lead) => [
  listLink(nameOf(lead.candidate), `compare/${lead.search_id}/lead-${lead.lead_id}`),
  lead.candidate.record && booking(lead.candidate.record),
  `${lead.agency} ${lead.case_id}`,
  when(lead.marked.time),
  lead.marked.user,
  LEAD_STATES[lead.state],
  lead.state === "agreed" && lead.candidate.record && reportButton(lead, errors),
];

export async function leadsPage() {
  const errors = trouble();
  const part = async (label, to_review, none, columns) => h("section", {},
    h("h2", {}, label),
    await pagedTable({
      label, none, method: "Cases/ListLeads", request: { to_review },
      headings: LEAD_HEADINGS.slice(0, columns),
      row: (lead) => leadRow(errors)(lead).slice(0, columns),
    }));
  return h("div.document", {},
    h("h1", {}, "Leads"),
    h("p.notice", {}, settings.notice),
    errors,
    await Promise.all([
      may("Cases/ReviewLead") && part("Waiting for your review", true, "No lead waits for you.", 5),
      part("All leads", false, "No candidate has been marked as a possible lead."),
    ]));
}
