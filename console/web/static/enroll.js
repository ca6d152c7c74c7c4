// Enrollment by dropping files: see how they are understood, then follow the progress.
import { download, post } from "./api.js";
import {
  acceptDrops, action, button, check, field, filePicker, fill, h, input, latestOnly, select, table, textarea,
  trouble, whileShown,
} from "./dom.js";
import { chosenFiles, droppedFiles, handOver } from "./dropped.js";
import { caller } from "./session.js";
import { number, plural, sentence } from "./words.js";

const REFRESH_MILLISECONDS = 400;
const OUTCOMES = ["enrolled", "updated", "unchanged", "refused"];
const COLUMNS = {
  record_id: "Record", person_id: "State id", name: "Name", dob: "Born", sex: "Sex", race: "Race", booking_date: "Booked",
};

export async function enrollPage() {
  const [step, errors] = [h("div.document.inner"), trouble()];
  let isTaking = false;

  async function take(finding) {
    if (isTaking) return;
    isTaking = true;
    await errors.attempt(async () => {
      const files = await finding;
      const bar = h("progress", { max: files.length, value: 0, "aria-label": "Reading the files" });
      await handOver(files, (done) => {
        bar.value = done;
        if (!bar.isConnected) fill(step, h("p", {}, `Reading ${plural(files.length, "file")}…`), bar);
      });
      fill(step, survey(await post("enrollment/sources"), follow));
    });
    isTaking = false;
  }

  async function follow() {
    const now = await post("enrollment/progress");
    if (now.rows) fill(step, progress(now, errors));
  }

  const choose = (files) => take(chosenFiles(files));
  const page = h("div.document", {},
    h("h1", {}, "Enroll"),
    h("div.drop", {},
      h("p", {}, "Drop a manifest with its photos, a folder, a zip, or NIST files"),
      h("div.row", {}, filePicker("Choose files", choose), filePicker("Choose a folder", choose, { webkitdirectory: true }))),
    errors, step);
  acceptDrops(page, (transfer) => take(droppedFiles(transfer)));
  await follow();
  return page;
}

function survey(sources, started) {
  const [found, errors, start] = [h("div.document.inner"), trouble(), h("button.primary", { hidden: true })];
  const terms = () => ({ source: "", agency: "", ...Object.fromEntries(new FormData(form)) });
  const read = latestOnly(() => post("enrollment/survey", terms()), ({ rows, understood, ignored, first }) => {
    fill(start, `Enroll ${plural(rows, "row")}`).hidden = false;
    fill(found,
      h("p.note", {}, `Read as ${understood.join("; ")}.`),
      ignored.length > 0 && h("p.warning", {}, `Not used: ${ignored.slice(0, 10).join(", ")}${ignored.length > 10 ? ", and more" : ""}.`),
      table("The first rows", Object.values(COLUMNS), first.map((row) => Object.keys(COLUMNS).map((name) => row[name]))));
  });
  const onchange = async () => {
    await errors.attempt(read);
    if (!errors.textContent) return;
    fill(found);
    start.hidden = true;
  };
  const onsubmit = action(errors, () => post("enrollment/start", terms()).then(started));
  const form = h("form.document.inner", { onchange, onsubmit },
    h("h2", {}, "Check how the files are understood"),
    h("div.row", {},
      sources.length > 0 && field("Enroll from", select("source", sources.map((each) => [each, each]))),
      !caller.user.agency && field("Agency", input("agency", { required: true })),
      field("Order of dates", select("date_order", [["", "As the dates show"], ["mdy", "Month first"], ["dmy", "Day first"]])),
      field("Encoding", input("encoding", { placeholder: "UTF-8", size: 8 })),
      field("Column names, one a line", textarea("columns", { rows: 1, placeholder: "dob=Born" })),
      start),
    check("Flag new photos that are unlike the others under their state id", "verify"),
    errors, found);
  onchange();
  return form;
}

function progress(first, errors) {
  const bar = h("progress", { max: first.rows, "aria-label": "Enrolled so far" });
  const [title, summary, ending] = [h("h2"), h("div", { role: "status" }), h("div.document.inner")];
  const stop = button("Stop", action(errors, () => post("enrollment/stop")));
  const element = h("div.document.inner", {}, title, h("div.row", {}, bar, stop), summary, ending);
  let isRunning = true;

  function show(now) {
    const { counts, rows, batch } = now;
    const done = OUTCOMES.reduce((sum, kind) => sum + counts[kind], 0);
    [bar.value, stop.hidden, isRunning] = [done, !now.running, now.running];
    fill(title, now.running ? `Enrolling: ${number(done)} of ${number(rows)}` : done < rows ? "Stopped" : "Finished");
    fill(summary,
      h("p", {}, `${OUTCOMES.map((kind) => `${number(counts[kind])} ${kind}`).join(", ")}.`),
      now.trouble && h("p.warning", {}, `Trying again: ${now.trouble}.`),
      now.error && h("p.error", {}, sentence(now.error)));
    if (now.running) return;
    fill(ending,
      done < rows && h("p.warning", {}, `${plural(rows - done, "row")} got no answer. Drop the files again; nothing is added twice.`),
      h("p.note", {}, `This is batch ${batch}.`,
        counts.unknown_age > 0 && ` The age at booking is unknown for ${plural(counts.unknown_age, "record")}.`),
      remarks("Refused", now.refusals, counts.refused, h("div.row", {},
        button("Save the rejects", action(errors, () => download("enrollment/rejects", {}, `rejects-${batch}.csv`))),
        h("span.note", {}, "Put that file beside the manifest, mend its rows, and enroll it with the photos."))),
      remarks("Enrolled, but to be checked", now.doubts, counts.doubted),
      remarks("Notes", now.notes, counts.noted));
  }

  show(first);
  whileShown(element, REFRESH_MILLISECONDS, () => isRunning && errors.attempt(() => post("enrollment/progress").then(show)));
  return element;
}

const remarks = (title, rows, count, more) => count > 0 && [
  h("h2", {}, title, count > rows.length && `: the first ${rows.length} of ${number(count)}`),
  more,
  table(title, ["Record", "Where", "Why"], rows.map(([id, where, why]) => [id, where, sentence(why)])),
];
