// Elements are built here and never parsed from text, so whatever users wrote stays text.

/** `tag` may end in classes, as in "p.note". Children that are false or missing are left out. */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Browsers keep what was typed, and may send it away to check its spelling.
const UNKEPT = { autocomplete: "off", spellcheck: "false" };

export const input = (name, attributes) => h("input", { name, ...UNKEPT, ...attributes });
export const textarea = (name, attributes) => h("textarea", { name, ...UNKEPT, ...attributes });
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const button = (label, onclick, attributes) =>
  h("button", { type: "button", onclick, ...attributes }, label);
export const shortcut = (key, does) => ({ "data-key": key, "data-does": does });

export const check = (label, name, attributes) =>
  h("label.check", {}, input(name, { type: "checkbox", ...attributes }), h("span", {}, label));

/** `options` is pairs of value and label. */
export const select = (name, options, attributes) =>
  h("select", { name, ...attributes }, options.map(([value, label]) => h("option", { value }, label)));

/** A heading that ends in ">" is aligned right. */
export function table(label, headings, rows) {
  const cell = (tag, content, column) =>
    h(headings[column].endsWith(">") ? `${tag}.number` : tag, {}, content);
  return h("table", { "aria-label": label },
    h("thead", {}, h("tr", {}, headings.map((text, at) => cell("th", text.replace(/>$/, ""), at)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((each, at) => cell("td", each, at))))));
}

/** Those that are empty are left out. */
export const facts = (items) =>
  h("dl", {}, Object.entries(items).map(([name, value]) =>
    value && [h("dt", {}, name), h("dd", {}, value)]));

export const picture = (source, alt, missing = "No picture") =>
  source ? h("img", { src: source, alt, draggable: "false" }) : h("span.absent", {}, missing);

export function showDialog(title, ...children) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("h2", {}, title), children, button("Close", () => dialog.close()));
  document.body.append(dialog);
  dialog.showModal();
}

/** A place for errors. `attempt` runs some work, and shows there why it failed. */
export function trouble() {
  const element = h("p.error", { role: "alert" });
  element.attempt = async (work) => {
    fill(element);
    try {
      return await work();
    } catch (error) {
      fill(element, error.message);
    }
  };
  return element;
}

/** A handler that does nothing while it is still running, so no double click acts twice. */
export function action(errors, work) {
  return async (event) => {
    event.preventDefault();
    const source = event.currentTarget;
    if (source.ariaBusy) return;
    source.ariaBusy = "true";
    await errors.attempt(() => work(event));
    source.ariaBusy = null;
  };
}

/** Wraps async work so that a result counts only if no later call has begun. */
export function latestOnly(work, use) {
  let calls = 0;
  return async (...given) => {
    const call = ++calls;
    try {
      const result = await work(...given);
      if (call === calls) use(result);
    } catch (error) {
      if (call === calls) throw error;
    }
  };
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Repeats the work for as long as the element is on the page. */
export async function whileShown(element, milliseconds, work) {
  for (await pause(milliseconds); element.isConnected; await pause(milliseconds)) await work();
}

export function acceptDrops(element, take) {
  element.addEventListener("dragover", () => element.classList.add("over"));
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("over");
    take(event.dataTransfer);
  });
}

/** A button that opens the system's choice of files. */
export function filePicker(label, take, attributes) {
  const chooser = h("input", { type: "file", multiple: true, hidden: true, ...attributes });
  chooser.onchange = () => {
    take([...chooser.files]);
    chooser.value = "";
  };
  return h("span", {}, button(label, () => chooser.click()), chooser);
}
