// Panes that zoom and scroll as one.
import { field, h, input } from "./dom.js";

const MOST = 8;

export class Zoom {
  #panes = [];
  #centre = [0.5, 0.5];
  #range = input("zoom", {
    type: "range", min: 1, max: MOST, step: 0.25, value: 1, oninput: () => this.apply(),
  });
  control = field("Zoom", this.#range);

  get level() {
    return this.#range.valueAsNumber;
  }

  /** `centre` is the point to keep in the middle, as shares of the width and the height. */
  set(level, centre = this.#centre) {
    [this.#range.value, this.#centre] = [level, centre];
    this.apply();
  }

  apply() {
    this.#panes = this.#panes.filter((pane) => pane.isConnected);
    for (const pane of this.#panes) {
      pane.style.setProperty("--zoom", this.level);
      this.#scroll(pane);
    }
  }

  /** The content keeps the proportions of `size`, and at first fits the pane. */
  pane(label, [width, height], content, { pans = true } = {}) {
    const sheet = h("div.sheet", {}, content);
    sheet.style.setProperty("--ratio", width / height);
    const pane = h("div.pane", { tabindex: 0, role: "group", "aria-label": label }, sheet);
    pane.onscroll = () => this.#follow(pane);
    pane.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.set(this.level - 0.25 * Math.sign(event.deltaY));
    }, { passive: false });
    if (pans) {
      pane.classList.add("pans");
      sheet.onpointermove = ({ buttons, movementX, movementY }) =>
        buttons === 1 && pane.scrollBy(-movementX, -movementY);
    }
    new ResizeObserver(() => pane.isConnected && this.#join(pane)).observe(pane);
    return pane;
  }

  #join(pane) {
    if (!this.#panes.includes(pane)) this.#panes.push(pane);
    this.apply();
  }

  #scroll(pane) {
    const [x, y] = this.#centre;
    pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
    pane.placed = `${pane.scrollLeft} ${pane.scrollTop}`;
  }

  #follow(pane) {
    if (pane.placed === `${pane.scrollLeft} ${pane.scrollTop}`) return; // it was not the user
    pane.placed = "";
    this.#centre = [
      (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth,
      (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight,
    ];
    for (const other of this.#panes) if (other !== pane) this.#scroll(other);
  }
}
