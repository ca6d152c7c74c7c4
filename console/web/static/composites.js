// The search page's composites: taking them in, their eyes, and what the matchers see of them.
import { Failure, call, encoded } from "./api.js";
import { button, check, filePicker, fill, h, latestOnly, picture, showDialog, trouble } from "./dom.js";
import { eyeEditor, eyeShares } from "./eyes.js";
import { settings } from "./session.js";
import { component, sentence } from "./words.js";
import { Zoom } from "./zoom.js";

// The eyes' span, as a share of the picture, to which a small face is enlarged.
const EASY_SPAN = 0.16;
const PARTS = ["eyes", "nose", "mouth"];

const enlargeable = (source, title) => button(picture(source, title), () => showDialog(title, picture(source, title)));

export class Composites {
  #all = [];
  #current = 0;
  #known = [];
  #uncounted = new Set();
  #zoom = new Zoom();
  #errors = trouble();
  #strip = h("div.strip");
  #frame = h("div.frame");
  #remarks = h("div.remarks", { role: "status" });
  #tools = h("div.row");
  #views = h("div.views");
  #covers = h("div.row", { role: "group", "aria-label": "Covered parts" });

  stage = h("section.stage", { "aria-label": "Composites" },
    this.#strip, this.#frame, this.#tools, this.#remarks, this.#errors);
  matchers = h("section", {}, h("h2", {}, "What the matchers see"), this.#views, this.#covers);

  /** `kind` tells what the probes are (sketch, photo or covered), and `changed` hears when their number does. */
  constructor(kind, changed) {
    Object.assign(this, { kind, changed });
    this.#draw();
  }

  get #isCovered() {
    return this.kind() === "covered";
  }

  get #plainKind() {
    return this.#isCovered ? "photo" : this.kind();
  }

  get count() {
    return this.#all.length;
  }

  /** The first file takes the place of the one that is shown, so no two are fused by accident. */
  take(files) {
    return this.#errors.attempt(async () => {
      const kept = this.#all.toSpliced(this.#current, 1);
      if (!files.length) throw new Failure("that was no file; save the picture, and drop the file");
      if (kept.length + files.length > settings.max_composites) {
        throw new Failure(`a search fuses up to ${settings.max_composites} composites; drop fewer`);
      }
      if ([...kept, ...files].reduce((sum, { size }) => sum + size, 0) > settings.max_image_bytes) {
        throw new Failure(`the images are over ${settings.max_image_bytes >> 20} MiB; save them as JPEG`);
      }
      const added = await Promise.all(files.map((file) => this.#composite(file)));
      this.#all.splice(this.#current, 1, ...added);
      this.#draw();
      await Promise.all(added.map((each) => each.refresh()));
    });
  }

  refresh(composites = this.#all) {
    return this.#errors.attempt(() => Promise.all(composites.map((each) => each.refresh())));
  }

  /** Their part of a SearchRequest. */
  request() {
    if (!this.count) throw new Failure("there is no composite yet; drop, paste or choose one");
    const known = this.#known;
    const counted = known.map(({ name }) => name).filter((name) => !this.#uncounted.has(name));
    if (known.length && !counted.length) throw new Failure("no component counts; tick at least one");
    const [first, ...more] = this.#all.map(({ image, eye_positions }) => ({ image, eye_positions }));
    const { corrected } = this.#all[0];
    return {
      ...first, more,
      kind: this.#plainKind,
      components: counted.length < known.length ? counted : [],
      occluded: this.#isCovered,
      covered: this.#isCovered && corrected ? (corrected.length ? corrected : ["none"]) : [],
    };
  }

  async #composite(file) {
    const it = { name: file.name, size: file.size, image: await encoded(file), eye_positions: "", preview: null };
    it.refresh = latestOnly(
      () => call("Examination/Preview", { image: it.image, eye_positions: it.eye_positions, kind: this.#plainKind, occluded: this.#isCovered }),
      (preview) => {
        // An editor that is in use stays, and with it the focus and the zoom.
        const isEdit = it.preview && it.eye_positions;
        it.preview = preview;
        if (preview.components.length) this.#known = preview.components;
        if (it !== this.#all[this.#current]) this.#drawStrip();
        else if (isEdit) this.#drawFindings();
        else this.#draw();
      });
    return it;
  }

  #show(index) {
    this.#current = index;
    this.#draw();
    this.#strip.querySelector("[aria-pressed=true]")?.focus();
  }

  #draw() {
    const it = this.#all[this.#current];
    const choose = filePicker("Choose a file", (files) => this.take(files));
    if (it?.preview?.picture) fill(this.#frame, this.#editor(it));
    else if (it && !it.preview) fill(this.#frame, h("div.drop", {}, "Reading the image…"));
    else {
      const what = this.#current ? "another composite of the same suspect" : "a composite";
      fill(this.#frame, h("div.drop", {}, h("p", {}, `Drop or paste ${what} here`), choose));
    }
    fill(this.#tools, it && [
      it.preview?.picture && [this.#zoom.control, choose, button("Find eyes again", () => {
        it.eye_positions = "";
        this.refresh([it]);
      })],
      button("Remove", () => {
        this.#all.splice(this.#current, 1);
        this.#show(0);
      }),
    ]);
    this.#drawFindings();
    this.changed(this.count);
  }

  #editor(it) {
    const { preview } = it;
    const positions = it.eye_positions || preview.eye_positions;
    const editor = eyeEditor(preview, positions, (moved) => (it.eye_positions = moved), () => this.refresh([it]));
    const [[x, y], [otherX, otherY]] = eyeShares(preview, positions) ?? [[0, 0.5], [1, 0.5]];
    const span = Math.hypot((otherX - x) * preview.width, (otherY - y) * preview.height);
    const level = (EASY_SPAN * Math.max(preview.width, preview.height)) / span;
    this.#zoom.set(level > 1.5 ? level : 1, [(x + otherX) / 2, (y + otherY) / 2]);
    return this.#zoom.pane("The composite and its eye points", [preview.width, preview.height], editor, { pans: false });
  }

  #drawStrip() {
    const tab = (label, index) =>
      button(label, () => this.#show(index), { "aria-pressed": String(index === this.#current) });
    fill(this.#strip,
      this.#all.map(({ name, preview }, index) => tab(`${preview?.error ? "⚠ " : ""}${index + 1}. ${name}`, index)),
      this.count > 0 && this.count < settings.max_composites && tab("Add another", this.count));
  }

  #drawCovers() {
    const it = this.#all[this.#current];
    const onchange = () => (it.corrected = [...this.#covers.querySelectorAll(":checked")].map(({ value }) => value));
    fill(this.#covers, this.#isCovered && it?.preview?.aligned && [
      h("strong", {}, "Covered:"),
      PARTS.map((value) => check(value, "covered", { value, checked: (it.corrected ?? it.preview.covered).includes(value), onchange })),
    ]);
  }

  #drawFindings() {
    this.#drawStrip();
    const { preview, eye_positions: placed } = this.#all[this.#current] ?? {};
    const advice = preview?.error ? "You can click on each eye to place its point."
      : preview?.page > 1 ? "To move the eye points, save this page as a file of its own."
      : placed ? "The eyes are placed by hand, which the case records."
      : "If an eye point is off, drag it to the pupil.";
    fill(this.#remarks, preview && [
      preview.error && h("p.error", {}, sentence(preview.error)),
      preview.warnings.map((each) => h("p.warning", {}, sentence(each))),
      preview.picture && h("p.note", {}, advice),
    ]);
    this.#drawCovers();
    if (!preview?.aligned) {
      fill(this.#views, h("p.note", {}, "The aligned and filtered images appear here."));
      return;
    }
    fill(this.#views,
      h("figure", {}, enlargeable(preview.aligned, "The aligned face"), h("figcaption", {}, "Aligned")),
      preview.components.map(({ name, weight, picture: seen }) => h("figure", {},
        enlargeable(seen, `${component(name)}, as filtered`),
        h("figcaption", {}, check([component(name), " ", h("small", {}, `${Math.round(100 * weight)}%`)], "component", {
          checked: !this.#uncounted.has(name),
          onchange: ({ target }) => this.#uncounted[target.checked ? "delete" : "add"](name),
        })))));
  }
}
