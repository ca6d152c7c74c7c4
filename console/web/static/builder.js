// The composite builder. It calls nothing that reads the gallery, and shows no candidate.
import { call } from "./api.js";
import { action, button, check, field, fill, h, input, picture, select, shortcut, showDialog, trouble } from "./dom.js";
import { offenseControl, searchWith } from "./search.js";
import { capital, plural } from "./words.js";

const PRESETS = [["default", "Learn from every pick"], ["paper", "As in the 2014 paper"]];
const KINDS = { hair: "Hair", colour: "Hair colour", moustache: "Moustache", beard: "Beard" };

/** It outlasts a reload or a lock. While there is one, no other page is shown. */
export const unfinished = {
  get sitting() {
    return JSON.parse(localStorage.getItem("sitting"));
  },
  set sitting(value) {
    localStorage.setItem("sitting", JSON.stringify(value));
  },
};

function showAgain() {
  history.replaceState(null, "", "#/build");
  dispatchEvent(new Event("hashchange"));
}

let justSaved = null;

export function builderPage() {
  const built = justSaved;
  justSaved = null;
  return unfinished.sitting ? sittingPage() : built ? savedPage(built) : startPage();
}

function startPage() {
  const [errors, preset] = [trouble(), select("preset", PRESETS)];
  const onsubmit = action(errors, async () => {
    unfinished.sitting = (await call("Composites/Evolve", { sitting: { preset: preset.value } })).sitting;
    showAgain();
  });
  return h("form.message", { onsubmit },
    h("h1", {}, "Build a composite"),
    h("p", {}, "The witness chooses the hair, then picks the closest of 16 faces, round after round. None of the faces is a real person's."),
    h("p.notice", {}, "Do this before the witness sees any booking photo. The other pages stay closed until the composite is saved or discarded."),
    field("How faces are bred", preset), errors, h("button.primary", {}, "Begin"),
    h("p.note", {}, "A deployment's first composite takes about ten seconds to begin."));
}

async function sittingPage() {
  const [errors, title, progress] = [trouble(), h("h1", { tabindex: -1 }), h("span", { role: "status" })];
  const [sofar, controls, choices] = [h("div.sofar"), h("div.controls"), h("div.choices")];
  let [round, queue, waiting] = [null, Promise.resolve(), 0];
  let isHair = !unfinished.sitting.steps.some(({ action }) => action === "pick");

  /** Steps are taken in the order in which they were made. With none, it only draws. */
  function take(...steps) {
    page.ariaBusy = String(++waiting > 0);
    return (queue = queue.then(() => errors.attempt(async () => {
      const { sitting } = unfinished;
      sitting.steps.push(...steps);
      round = await call("Composites/Evolve", { sitting, hair: isHair });
      unfinished.sitting = round.sitting;
      draw();
    })).then(() => --waiting || (page.ariaBusy = null)));
  }

  // A second click would pick from faces that the witness has not yet seen.
  const pick = (value) => ({ detail }) => waiting || detail > 1 || take({ action: "pick", value });
  const faces = () => h("div.faces", { role: "group", "aria-label": "Faces" }, round.faces.map((face, at) =>
    button(picture(face, `Face ${at + 1}`), pick(at + 1), { id: `face-${at}` })));
  const hair = () => Object.entries(KINDS).map(([kind, label]) => h("section", {},
    h("h2", {}, label),
    h("div.options", { role: "group", "aria-label": label }, round.options.filter(({ action }) => action === kind).map(({ name, picture: seen }) =>
      button([picture(seen, ""), capital(name)], () => take({ action: kind, name }), {
        id: `${kind}-${name.replace(" ", "-")}`, "aria-pressed": String(round.worn[kind] === name),
      })))));

  function drawControls() {
    fill(controls,
      Object.keys(round.sliders).map((name) => field(capital(name), input(name, {
        type: "range", min: -round.slider_end, max: round.slider_end,
        onchange: ({ target }) => take({ action: "adjust", name, value: target.valueAsNumber }),
      }))),
      h("fieldset", {}, h("legend", {}, "Lock what looks right"), h("div.locks", {}, round.parts.map(({ name }) =>
        check(capital(name), name, { onchange: ({ target }) => take({ action: target.checked ? "lock" : "unlock", name }) })))));
  }

  function draw() {
    const focused = document.activeElement.id;
    fill(title, round.options.length ? "Choose the hair" : "Pick the closest face");
    fill(progress, round.picks > 0 && `${plural(round.picks, "pick")} so far`);
    fill(sofar, picture(round.composite, "The composite so far"));
    fill(choices, round.options.length ? hair() : faces());
    fill(turn, isHair ? "Go on to the faces" : "Change the hair").classList.toggle("primary", isHair);
    if (!controls.children.length) drawControls();
    const control = (name) => controls.querySelector(`[name=${name}]`);
    if (waiting === 1) {
      for (const [name, value] of Object.entries(round.sliders)) control(name).value = value;
      for (const { name, locked } of round.parts) control(name).checked = locked;
    }
    [undo.disabled, finish.disabled] = [!round.can_undo, !round.picks];
    if (focused) document.getElementById(focused)?.focus();
  }

  const turn = button("", () => {
    isHair = !isHair;
    take();
  });
  const undo = button("Undo", () => take({ action: "undo" }), shortcut("u", "Undo the last step"));
  const finish = button("Finish", action(errors, () => queue.then(askToSave)));
  const page = h("div.builder", {},
    h("div.column", {}, sofar, controls, h("div.row", {}, undo, finish, button("Discard", askToDiscard))),
    h("div.column", {}, h("div.row.bar", {}, title, progress, turn), errors, choices));
  await take();
  return page;
}

function askToDiscard() {
  showDialog("Discard this composite?", h("p", {}, "Nothing of it is kept."), button("Discard it", ({ target }) => {
    unfinished.sitting = null;
    target.closest("dialog").close();
    showAgain();
  }));
}

async function askToSave() {
  const errors = trouble();
  const onsubmit = action(errors, async () => {
    const terms = Object.fromEntries(new FormData(form));
    const built = await call("Composites/SaveComposite", { ...terms, sitting: unfinished.sitting });
    unfinished.sitting = null;
    form.closest("dialog").close();
    justSaved = built;
    showAgain();
  });
  const form = h("form.document.inner", { onsubmit },
    field("Case number", input("case_id", { required: true, maxlength: 200 })),
    field("Offense", offenseControl(await call("Governance/GetPolicy"))),
    h("p.note", {}, "The case gets the composite, its seed and every choice."),
    errors, h("button.primary", {}, "Save in the case"));
  showDialog("Finish the composite", form);
}

function savedPage(built) {
  const errors = trouble();
  return h("div.message.saved", {},
    h("h1", {}, `Saved in case ${built.case_id}`),
    picture(built.file, "The finished composite"),
    h("p.notice", {}, "Have the witness leave before you search. A candidate's photo would change what they remember."),
    errors,
    h("div.row", {},
      button("Search with it", action(errors, () => searchWith(built)), { class: "primary" }),
      h("a.button", { href: built.file, download: `composite-${built.composite_id}.png` }, "Save the picture"),
      button("Build another", showAgain)));
}
