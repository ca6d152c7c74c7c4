"""Work that is repeated on a thread of its own for as long as the cluster runs."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)


class Duties:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(
        self, step: Callable[[], None], pause: float, until: Callable[[], bool] = lambda: False
    ) -> None:
        def repeat() -> None:
            while not until():
                try:
                    step()
                except Exception:
                    if not self.stopping.is_set():
                        log.exception("a background step failed, and will be tried again")
                    self.stopping.wait(1)
                if self.stopping.wait(pause):
                    return

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]

    def join(self) -> None:
        for thread in self._threads:
            thread.join(2)
