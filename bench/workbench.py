"""The workbench in Chromium, on a real `serve`: each step from the press to the painted screen.

docs/measurements.md explains each figure.
"""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from lab import crowd, timing
from lab.browser import Workbench, chromium, fill_in
from lab.people import train_small_model
from sketchid.face.synthetic.people import draw_person

PROBES = 15
SEARCHES_A_CASE = 10
# Does the step, and waits until something new fits the selector, and all of its pictures that are
# on the screen are decoded and painted.
TIMED = """async ([control, value, selector]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const [old, start] = [new Set(document.querySelectorAll(selector)), performance.now()];
  const found = () => [...document.querySelectorAll(selector)].filter((each) => !old.has(each));
  const element = document.querySelector(control);
  if (value === null) element.click();
  else {
    element.value = value;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }
  while (!found().length) {
    if (performance.now() - start > 60_000) throw new Error(document.body.innerText);
    await frame();
  }
  const shown = found().filter((each) => each.getBoundingClientRect().top < innerHeight);
  await Promise.all(shown.map((each) => each.decode?.()));
  await frame();
  await frame();
  return performance.now() - start;
}"""


def browse(page: Page, sketches: list[Path]) -> dict[str, list[float]]:
    times = defaultdict(list)

    def step(name: str, control: str, selector: str, value: str | None = None) -> None:
        times[name].append(page.evaluate(TIMED, [control, value, selector]))

    for sketch in sketches:
        times["preview"].append(1000 * timing.seconds(partial(fill_in, page, "timed", sketch)))
        for sex in "M", "":
            step("count", "[name=sex]", ".kept strong", sex)
        step("search_to_first_screen", ".go .primary", ".card img")
        assert page.locator(".card").count() == 200
        page.locator(".card").first.click()
        page.locator(".viewer").wait_for()
        step("next_candidate", "[data-key=ArrowRight]", ".viewer img")
        page.locator("nav [href='#/cases']").click()
        page.get_by_role("button", name="timed").click()
        page.get_by_role("table", name="Searches").wait_for()
        step("reopen_search", "[aria-label=Searches] a", ".card img")
        step("audit_page", "[href='#/audit']", "tbody tr")
        step("cases_page", "nav [href='#/cases']", "tbody tr")
        page.locator("[href='#/search']").click()
        page.get_by_role("button", name="Clear all").click()
        page.locator(".drop").wait_for()
    page.locator("[href='#/build']").click()
    for button in "Begin", "Go on to the faces":
        page.get_by_role("button", name=button).click()
    page.locator(".faces").wait_for()
    for number in range(len(sketches)):
        step("composite_round", f"#face-{number}", ".faces img")
    return times


def measure(folder: Path, size: int, model: Path, earlier: int) -> dict[str, Any]:
    people = [draw_person(300, number) for number in range(PROBES)]
    sketches = [folder / f"{number}.jpg" for number in range(PROBES)]
    for path, person in zip(sketches, people, strict=True):
        path.write_bytes(person.sketch)
    server = crowd.served(folder / "state", model, size)
    with server, chromium() as browser, Workbench(server.profile) as workbench:
        for number in range(earlier):
            case = str(number // SEARCHES_A_CASE)
            server.client.search(sketches[number % PROBES], case=case, offense="x", top=200)
        times = browse(workbench.open(browser), sketches)
        export = timing.seconds(lambda: server.client.cases.export("timed", folder / "case.zip"))
    return {
        "size": size,
        "earlier_searches": earlier,
        "median_ms": {name: round(statistics.median(each)) for name, each in times.items()},
        "worst_ms": {name: round(max(each)) for name, each in times.items()},
        "export_ms": round(1000 * export),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--earlier", type=int, default=1000, help="searches already in the audit")
    parser.add_argument("--model", type=Path, help="default: one trained on synthetic people")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or train_small_model(Path(scratch), people=200)
        report = measure(Path(scratch), options.size, model.resolve(), options.earlier)
    print(json.dumps(report, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
