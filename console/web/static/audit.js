// The audit log, the newest entries first.
import { call } from "./api.js";
import { action, button, field, fill, h, input, select, trouble } from "./dom.js";
import { listLink } from "./list.js";
import { pagedTable } from "./paged.js";
import { plural, sentence, when } from "./words.js";

const EVENTS = `search verify composite lead review photo_view export case_opened reviewer denied enroll withdraw
  reinstate sharing expunge user_add user_renew user_revoke policy audit_read backup restore`.split(/\s+/);

export async function auditPage() {
  const [entries, errors, verdict] = [h("div"), trouble(), h("div", { role: "status" })];
  const show = async () => fill(entries, await pagedTable({
    label: "Audit entries", method: "Audit/ReadAudit", none: "No entry fits. Widen the filters.",
    request: { ...Object.fromEntries(new FormData(form)), newest_first: true },
    headings: ["Time (UTC)", "Event", "User", "Case", "Details"],
    row,
  }));
  const verify = action(errors, async () => {
    fill(verdict, h("p.note", {}, "Checking every entry…"));
    const { entries: count, fault } = await call("Audit/VerifyAudit").finally(() => fill(verdict));
    fill(verdict, fault
      ? h("p.error", {}, `The audit is not whole. ${sentence(fault)} Tell the operator, who can take it from a mirror.`)
      : h("p.good", {}, `The chain is whole: ${plural(count, "entry", "entries")}, each as it was signed.`));
  });
  const form = h("form.row", { onsubmit: action(errors, show) },
    field("Event", select("event", [["", "Any"], ...EVENTS.map((each) => [each, each])])),
    field("User", input("user")),
    field("Case number", input("case_id")),
    field("From", input("since", { type: "date" })),
    field("Until", input("until", { type: "date" })),
    h("button.primary", {}, "Filter"),
    button("Verify the chain", verify));
  await errors.attempt(show);
  return h("div.document", {}, h("h1", {}, "Audit"), form, errors, verdict, entries);
}

function row({ json, summary }) {
  const entry = JSON.parse(json);
  const whole = h("pre", { tabindex: 0 });
  return [
    when(entry.time),
    entry.search_id && entry.case ? listLink(entry.event, `results/${entry.search_id}`) : entry.event,
    entry.user,
    entry.case && `${entry.agency} ${entry.case}`,
    h("details", { ontoggle: () => fill(whole, JSON.stringify(entry, null, 1)) },
      h("summary", {}, summary || "The entry"), whole),
  ];
}
