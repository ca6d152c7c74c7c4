// Single keys. An element with data-key is pressed, or given the focus, when its key is.
import { check, h, showDialog, table } from "./dom.js";

const NAMES = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };
const ALWAYS = [
  ["Arrows", "Move in the grid, an eye point, or a zoomed picture"],
  ["Ctrl+V", "Paste a composite"],
];

const marked = () => [...document.querySelectorAll("[data-key]")].filter((each) => each.checkVisibility());
const areOn = () => localStorage.getItem("keys") !== "off";

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog")) return;
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (key.startsWith("Arrow") && target.matches("[type=radio], [type=range], .pane")) return;
  const element = marked().find((each) => each.dataset.key === key);
  if (!element || (key.length === 1 && !areOn())) return;
  event.preventDefault();
  if (element.matches("textarea, [type=search], [type=range]")) element.focus();
  else element.click();
});

export function showKeys() {
  const rows = marked().map(({ dataset }) => [NAMES[dataset.key] ?? dataset.key, dataset.does]);
  showDialog("Keys on this page",
    table("Keys", ["Key", "What it does"], [...rows, ...ALWAYS].map(([key, does]) => [h("kbd", {}, key), does])),
    check("Use keys that are one character", "keys", {
      checked: areOn(),
      onchange: ({ target }) => localStorage.setItem("keys", target.checked ? "on" : "off"),
    }));
}
