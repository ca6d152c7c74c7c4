// A long table, read a page at a time.
import { stream } from "./api.js";
import { action, button, fill, h, table, trouble } from "./dom.js";

const PAGE = 50;

/** `row` turns one of the call's responses into cells. `none` is said if there are none. */
export async function pagedTable({ label, method, request = {}, headings, row, none }) {
  const [element, errors] = [h("div.paged"), trouble()];
  let rows = [];

  async function more() {
    // From the start each time, since new items at the top would shift a later page.
    const wanted = Math.max(2 * rows.length, PAGE);
    const items = await stream(method, request, wanted + 1);
    rows = items.slice(0, wanted).map(row);
    fill(element,
      rows.length ? table(label, headings, rows) : h("p.note", {}, none),
      items.length > wanted && next, errors);
  }

  const next = button("Show more", action(errors, () => more().then(() => next.focus())));
  await more();
  return element;
}
