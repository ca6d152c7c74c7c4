"""`sketchid workbench` as a process, and the system's Chromium to open it in."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from lab.commands import SKETCHID, Daemon, eventually

CHROMIUM = shutil.which("chromium")
SCREEN = {"width": 1280, "height": 720}
# No name resolves, so the browser can reach nothing but loopback.
FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
FLAGS += ["--disable-gpu", "--disable-quic"]


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser,
    ):
        yield browser


class Workbench(Daemon):
    def __init__(self, profile: Path, *options: object) -> None:
        log = profile.with_name(f"{profile.name}-workbench.log")
        log.unlink(missing_ok=True)
        super().__init__([*SKETCHID, "workbench", "--profile", profile, *options], log)

    def __enter__(self) -> Workbench:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def links(self) -> list[str]:
        """All that it has printed, once there is one."""
        return eventually(lambda: re.findall(r"http://\S+", self.log.read_text()), 30)

    def open(self, browser: Browser) -> Page:
        page = browser.new_page(viewport=SCREEN)
        page.goto(self.links[-1])
        return page


def fill_in(page: Page, case: str, *composites: Path) -> None:
    """The search page, up to the press of its button."""
    page.get_by_label("Case number").fill(case)
    page.get_by_label("Offense", exact=True).fill("Robbery")
    page.locator("input[type=file]").set_input_files(composites)
    page.locator(".points").wait_for()
