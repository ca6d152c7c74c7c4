// The fifteen regions of a comparison: their scores, their outlines, and their landmarks.
import { button, check, field, fill, h, select, table } from "./dom.js";
import { pointEditor } from "./points.js";
import { capital } from "./words.js";

const SIDES = ["probe", "photo"];
const CUTTINGS = [["landmarks", "Landmarks"], ["proportions", "Proportions"]];

const spelt = (name) => capital(name.replaceAll("_", " "));

// These stay as they are from one candidate to the next.
let [chosen, cutting] = ["nose", "landmarks"];

export class Regions {
  #comparison = null;
  #isPlacing = false;
  #placed = { probe: new Map(), photo: new Map() };
  #outlines = { probe: h("div.outline"), photo: h("div.outline") };
  #scores = h("div.regions");

  /** `fetch` gets the comparison anew, and `redraw` lays out its pictures again. */
  constructor(fetch, redraw, showsScores) {
    Object.assign(this, { fetch, showsScores });
    const cut = select("cutting", CUTTINGS, {
      onchange: () => {
        cutting = cut.value;
        fetch();
      },
    });
    cut.value = cutting;
    this.element = h("section", {},
      h("h2", {}, "Regions"),
      h("div.row", {}, field("Cut by", cut), check("Place landmarks", "placing", {
        onchange: ({ target }) => {
          this.#isPlacing = target.checked;
          redraw();
        },
      })),
      this.#scores);
  }

  /** Its part of a CompareRequest. */
  request() {
    const marks = (side) => [...this.#placed[side]].map(([name, [x, y]]) => ({ name, x, y }));
    return { cutting, probe_landmarks: marks("probe"), photo_landmarks: marks("photo") };
  }

  forget(side) {
    this.#placed[side].clear();
  }

  show(comparison) {
    this.#comparison = comparison;
    const rows = comparison.regions.map(({ name, score, error }) => [
      button(spelt(name), () => this.#choose(name), { class: "link", "data-region": name }),
      this.showsScores ? score.toFixed(1) : "-",
      `${Math.round(100 * error)}%`,
    ]);
    fill(this.#scores, rows.length
      ? [table("Regions", ["Region", "Score>", "Error rate>"], rows),
        h("p.note", {}, "Strangers score about 0. The lower a region's equal error rate on the model's training pairs, the better it tells people apart.")]
      : h("p.note", {}, "Regions need both the probe and the whole photo, and one is no longer held."));
    this.#choose(chosen);
  }

  /** A side's picture, with the chosen region's outline and perhaps the landmarks. */
  over(side, content) {
    const layers = [content, this.#outlines[side]];
    if (!this.#isPlacing || !this.#comparison?.regions.length) return layers;
    const points = this.#comparison[`${side}_landmarks`].map(({ name, x, y }) => ({ name, label: spelt(name), at: [x, y] }));
    return pointEditor(layers, points, { moved: ({ name, at }) => this.#placed[side].set(name, at), settled: this.fetch });
  }

  #choose(name) {
    chosen = name;
    const region = this.#comparison.regions.find((each) => each.name === name);
    for (const each of this.#scores.querySelectorAll("button")) each.ariaPressed = String(each.dataset.region === name);
    for (const side of SIDES) {
      const [left, top, right, bottom] = (region?.[`${side}_box`] ?? [0, 0, 1, 1]).map((share) => 100 * share);
      this.#outlines[side].style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    }
  }
}
