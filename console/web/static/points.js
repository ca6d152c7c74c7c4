// A picture with points on it, which a click, a drag or the arrow keys move.
import { h } from "./dom.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SETTLE_MILLISECONDS = 300;

const within = (share) => Math.min(Math.max(share, 0), 1);

/**
 * Each point has a `label`, and is `at` an x and a y in shares of the picture. One that is
 * `unplaced` takes the next click. `moved` hears of a point at once, and `settled` when it rests.
 */
export function pointEditor(content, points, { moved, settled, isMovable = true }) {
  let [held, timer, isMoved] = [null, 0, false];
  const handles = new Map(points.map((point) => [point, h("button.point", {
    type: "button",
    title: point.label,
    "aria-label": `${point.label}; the arrow keys move it`,
    disabled: !isMovable,
    onkeydown: (event) => nudge(point, event),
  })]));
  const editor = h("div.points", {}, content, [...handles.values()]);

  function draw(point) {
    Object.assign(handles.get(point).style, { left: `${100 * point.at[0]}%`, top: `${100 * point.at[1]}%` });
    handles.get(point).classList.toggle("unplaced", Boolean(point.unplaced));
  }

  function move(point, shares) {
    [point.at, point.unplaced, isMoved] = [shares.map(within), false, true];
    draw(point);
    moved(point);
  }

  function settle(milliseconds) {
    clearTimeout(timer);
    if (isMoved && !points.some(({ unplaced }) => unplaced)) timer = setTimeout(settled, milliseconds);
  }

  function nudge(point, event) {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const { width, height } = editor.getBoundingClientRect();
    const [right, down] = STEPS[event.key].map((step) => step * (event.shiftKey ? 10 : 1));
    move(point, [point.at[0] + right / width, point.at[1] + down / height]);
    settle(SETTLE_MILLISECONDS);
  }

  function shares({ clientX, clientY }) {
    const box = editor.getBoundingClientRect();
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
  }

  editor.onpointerdown = (event) => {
    if (!isMovable || event.button) return;
    const [x, y] = shares(event);
    const gap = ({ at, unplaced }) =>
      unplaced ? -1 : Math.hypot((at[0] - x) * editor.offsetWidth, (at[1] - y) * editor.offsetHeight);
    const pressed = points.find((point) => handles.get(point) === event.target);
    held = pressed ?? points.toSorted((one, other) => gap(one) - gap(other))[0];
    editor.setPointerCapture(event.pointerId);
    if (!pressed || held.unplaced) move(held, [x, y]);
  };
  editor.onpointermove = (event) => held && move(held, shares(event));
  editor.onlostpointercapture = () => {
    handles.get(held).focus({ preventScroll: true });
    held = null;
    settle(0);
  };
  points.forEach(draw);
  return editor;
}
