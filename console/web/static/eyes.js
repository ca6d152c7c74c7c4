// A composite with its two eye points, which a click, a drag or the arrow keys move.
import { h, picture } from "./dom.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const UNPLACED = [[0.38, 0.42], [0.62, 0.42]];
const SETTLE_MILLISECONDS = 300;

const within = (share) => Math.min(Math.max(share, 0), 1);

/** Each eye's x and y as shares of the picture, or null if there are none. */
export function eyeShares({ width, height }, positions) {
  const [x, y, otherX, otherY] = positions.split(",").map(Number);
  return positions ? [[x / width, y / height], [otherX / width, otherY / height]] : null;
}

/** `changed` gets the eye positions at once, and `settled` is called when they have come to rest. */
export function eyeEditor(preview, positions, changed, settled) {
  const { width, height } = preview;
  const eyes = eyeShares(preview, positions) ?? [null, null];
  const isMovable = preview.page === 1;
  let [held, timer, isMoved] = [null, 0, false];

  const points = ["Eye on the left", "Eye on the right"].map((label, which) =>
    h("button.eye", {
      type: "button",
      "aria-label": `${label}; the arrow keys move it`,
      disabled: !isMovable,
      onkeydown: (event) => nudge(which, event),
    }));
  const editor = h("div.eyes", {}, picture(preview.picture, "The composite"), points);

  function draw() {
    points.forEach((point, which) => {
      const [x, y] = eyes[which] ?? UNPLACED[which];
      Object.assign(point.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      point.classList.toggle("unplaced", !eyes[which]);
    });
  }

  function move(which, shares) {
    [eyes[which], isMoved] = [shares.map(within), true];
    draw();
    if (eyes.every(Boolean)) {
      changed(eyes.flatMap(([x, y]) => [x * width, y * height]).map((each) => each.toFixed(1)).join(","));
    }
  }

  function settle(milliseconds) {
    clearTimeout(timer);
    if (isMoved && eyes.every(Boolean)) timer = setTimeout(settled, milliseconds);
  }

  function nudge(which, event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const { width: across, height: down } = editor.getBoundingClientRect();
    const [[x, y], [right, below]] = [eyes[which] ?? UNPLACED[which], STEPS[event.key]];
    const pixels = event.shiftKey ? 10 : 1;
    move(which, [x + (right * pixels) / across, y + (below * pixels) / down]);
    settle(SETTLE_MILLISECONDS);
  }

  function shares({ clientX, clientY }) {
    const box = editor.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  editor.onpointerdown = (event) => {
    if (!isMovable || event.button) return;
    const [x, y] = shares(event);
    const [first, second] = eyes.map((eye) => (eye ? Math.hypot((eye[0] - x) * width, (eye[1] - y) * height) : -1));
    held = points.includes(event.target) ? points.indexOf(event.target) : Number(second < first);
    editor.setPointerCapture(event.pointerId);
    if (event.target !== points[held] || !eyes[held]) move(held, [x, y]);
  };
  editor.onpointermove = (event) => held !== null && move(held, shares(event));
  editor.onlostpointercapture = () => {
    points[held].focus({ preventScroll: true });
    held = null;
    settle(0);
  };
  draw();
  return editor;
}
