// A composite and a photo: side by side, overlaid with a wipe, with the photo whole, or by region.
import { field, fill, h, input, picture, select, shortcut } from "./dom.js";
import { Zoom } from "./zoom.js";

const PORTRAIT = [4, 5];
const VIEWS = { side: ["Side by side", "s"], overlay: ["Overlay", "o"], whole: ["Whole photo", "p"], regions: ["Regions", "r"] };

// These stay as they are from one candidate to the next.
const zoom = new Zoom();
const wipe = input("wipe", { type: "range", min: 0, max: 100, value: 50, ...shortcut("w", "Move the wipe") });
let view = "side";

/** Its `show` method takes a Comparison, and a caption for its photo. `probe` is the one that is shown. */
export function viewer(regions) {
  const [panes, choice, wiping] = [h("div.panes"), h("span"), field("Wipe", wipe)];
  let [pictures, caption] = [null, ""];

  const figure = (title, content) =>
    h("figure", {}, zoom.pane(title, PORTRAIT, content, { pans: view !== "regions" }), h("figcaption", {}, title));

  function draw() {
    const composite = picture(pictures.probes[element.probe], "The composite", "The probe has been erased");
    const face = picture(pictures.face, "The candidate");
    const pair = (one, other) => [figure("Composite", one), figure(caption, other)];
    wiping.hidden = view !== "overlay";
    regions.element.hidden = view !== "regions";
    fill(panes, {
      side: () => pair(composite, face),
      overlay: () => figure(`Composite on the left of the wipe, ${caption} on the right`, [face, h("div.wiped", {}, composite)]),
      whole: () => pair(composite, picture(pictures.whole, "The whole photo", "The whole photo is not here")),
      regions: () => pair(regions.over("probe", composite), regions.over("photo", face)),
    }[view]());
    wipe.oninput();
  }

  wipe.oninput = () => panes.style.setProperty("--wipe", `${wipe.value}%`);
  const element = h("section.viewer", { "aria-label": "Pictures" },
    h("div.row", {},
      h("div.row", { role: "radiogroup", "aria-label": "View" }, Object.entries(VIEWS).map(([name, [label, key]]) =>
        h("label.check", {}, input("view", {
          type: "radio",
          checked: name === view,
          onchange: () => {
            view = name;
            draw();
          },
          ...shortcut(key, label),
        }), label))),
      zoom.control, wiping, choice),
    panes);
  Object.assign(zoom.control.querySelector("input").dataset, { key: "z", does: "Zoom both pictures" });

  element.show = (...given) => {
    [pictures, caption] = given;
    if (pictures.probes.length > 1 && !choice.children.length) {
      fill(choice, select("probe", pictures.probes.map((_, at) => [at, `Composite ${at + 1}`]), {
        "aria-label": "Which composite",
        onchange: ({ target }) => {
          element.probe = target.selectedIndex;
          element.dispatchEvent(new Event("probe"));
          draw();
        },
      }));
    }
    draw();
  };
  return Object.assign(element, { draw, probe: 0 });
}
