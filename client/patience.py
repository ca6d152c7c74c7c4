"""Trying again, over a link that drops and to a coordinator that restarts."""

import random
import time
from collections.abc import Callable

from sketchid.client.errors import Busy, Cut, Down, Unavailable

SECONDS = 600
# Until the coordinator has been heard from, the likelier cause is a wrong address or profile.
FIRST_CONTACT_SECONDS = 15
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 10.0


class Patience:
    """Gives up after `seconds` with no progress. `on_trouble` hears of a spell's first error."""

    def __init__(
        self, seconds: float = SECONDS, on_trouble: Callable[[Unavailable], None] = lambda _: None
    ) -> None:
        self._seconds, self._on_trouble = seconds, on_trouble
        self._heard = False
        self._since: float | None = None
        self._pause = FIRST_PAUSE

    def progress(self) -> None:
        self._heard, self._since, self._pause = True, None, FIRST_PAUSE

    def endure(self, error: Unavailable) -> None:
        """Wait before the next try, or raise the error."""
        self._heard |= not isinstance(error, Cut)
        seconds = self._seconds
        if not self._heard:
            seconds = min(seconds, 0 if isinstance(error, Down) else FIRST_CONTACT_SECONDS)
        is_first, self._since = self._since is None, self._since or time.monotonic()
        if (left := self._since + seconds - time.monotonic()) <= 0:
            raise error
        if is_first:
            self._on_trouble(error)
        least = error.retry_after_seconds if isinstance(error, Busy) else 0
        # Unevenly, so that offices which were cut off together do not come back together.
        time.sleep(min(least + self._pause * random.uniform(0.5, 1), left))
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
