// A booking photo, checked against the person whom it is claimed to show.
import { Failure, call, encoded } from "./api.js";
import { acceptDrops, action, check, facts, field, filePicker, fill, h, input, picture, select, trouble } from "./dom.js";
import { booking, capital, number, sentence } from "./words.js";

const RATES = [[0.001, "1 in 1,000"], [0.01, "1 in 100"], [0.0002, "1 in 5,000"]];

export function verifyPage() {
  const [errors, answer, chosen] = [trouble(), h("div", { role: "status" }), h("p", {}, "Drop the new photo here")];
  let photo = null;

  function take([file]) {
    if (!file) return;
    photo = file;
    fill(chosen, file.name);
    fill(answer);
  }

  const onsubmit = action(errors, async () => {
    fill(answer);
    if (!photo) throw new Failure("there is no photo yet; drop or choose one");
    const request = { ...Object.fromEntries(new FormData(form)), image: await encoded(photo) };
    const result = await call("Examination/Verify", request);
    if (result.error) throw new Failure(result.error);
    fill(answer, outcome(result, request.person_id));
  });
  const form = h("form.document", { onsubmit, oninput: () => fill(answer) },
    h("h1", {}, "Verify a claimed identity"),
    h("div.drop", {}, chosen, filePicker("Choose a file", take, { multiple: false })),
    h("div.row", {},
      field("The state id that is claimed", input("person_id", { required: true, "data-start": true })),
      field("Someone else may pass", select("false_accept_rate", RATES)),
      field("Case number, if any", input("case_id")),
      h("button.primary", {}, "Verify")),
    check("Also need nobody else in the gallery to score higher (MIDM 2)", "midm", { value: 2 }),
    errors, answer);
  acceptDrops(form, ({ files }) => take(files));
  return form;
}

const outcome = (result, person) => h("div.verdict", {},
  picture(result.portrait, "The new photo"),
  h("div.document.inner", {},
    h(result.outcome === "consistent" ? "h2.good" : "h2.warning", {}, capital(result.outcome)),
    facts({
      "State id": person,
      "Compared with": result.bookings.map(booking).join(", "),
      Score: `${result.score.toFixed(2)}, which must exceed ${result.threshold.toFixed(2)}`,
      "Threshold from": `${number(result.impostors)} other people`,
      "MIDM 2": result.outscored && "Someone else in the gallery scores higher",
    }),
    result.warnings.map((each) => h("p.note", {}, sentence(each))),
    h("p.notice", {}, result.notice)));
