// A composite with its two eye points.
import { picture } from "./dom.js";
import { pointEditor } from "./points.js";

const LABELS = ["Eye on the left", "Eye on the right"];
const UNPLACED = [[0.38, 0.42], [0.62, 0.42]];

/** Each eye's x and y as shares of the picture, or null if there are none. */
export function eyeShares({ width, height }, positions) {
  const [x, y, otherX, otherY] = positions.split(",").map(Number);
  return positions ? [[x / width, y / height], [otherX / width, otherY / height]] : null;
}

/** `changed` gets the eye positions at once, and `settled` is called when they have come to rest. */
export function eyeEditor(preview, positions, changed, settled) {
  const eyes = (eyeShares(preview, positions) ?? UNPLACED).map((at, which) => ({ label: LABELS[which], at, unplaced: !positions }));
  const moved = () => eyes.some(({ unplaced }) => unplaced)
    || changed(eyes.flatMap(({ at: [x, y] }) => [x * preview.width, y * preview.height]).map((each) => each.toFixed(1)).join(","));
  return pointEditor(picture(preview.picture, "The composite"), eyes, { moved, settled, isMovable: preview.page === 1 });
}
