"""Who is in a county's gallery, in round figures after Table 5.2 of Klum's thesis (2014)."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

# Ages are reckoned on a fixed day, so that a seed gives the same people for ever.
TODAY = date(2026, 1, 1)
AGE_BANDS = (18, 20, 30, 40, 50, 60, 75)
# (sex, race): percent of the gallery, then percent of the group in each age band.
GROUPS = {
    ("M", "W"): (45.3, (0.1, 25, 25, 22, 20, 7)),
    ("M", "B"): (22.1, (0.5, 34, 29, 19, 13, 4)),
    ("M", "H"): (7.8, (0.1, 32, 38, 20, 8, 2)),
    ("M", "A"): (0.5, (0.2, 37, 32, 18, 9, 3)),
    ("M", "O"): (0.3, (0.3, 26, 24, 28, 12, 9)),
    ("F", "W"): (17.3, (0, 29, 28, 23, 16, 4)),
    ("F", "B"): (5.6, (0, 36, 30, 20, 11, 3)),
    ("F", "H"): (0.9, (0, 36, 35, 15, 12, 2)),
    ("F", "A"): (0.2, (0, 31, 28, 19, 14, 8)),
    ("F", "O"): (0.1, (0, 29, 43, 14, 9, 5)),
}


@dataclass(frozen=True)
class Demographics:
    sex: str
    race: str
    dob: date

    @property
    def age(self) -> float:
        return (TODAY - self.dob).days / 365.25


def draw_demographics(count: int, rng: np.random.Generator) -> list[Demographics]:
    groups = list(GROUPS)
    shares = np.array([np.multiply(ages, share / sum(ages)) for share, ages in GROUPS.values()])
    cells = rng.choice(shares.size, count, p=shares.ravel() / shares.sum())
    group, band = np.unravel_index(cells, shares.shape)
    ages = rng.uniform(np.take(AGE_BANDS, band), np.take(AGE_BANDS, band + 1))
    return [
        Demographics(
            groups[index][0], groups[index][1], TODAY - timedelta(days=round(age * 365.25))
        )
        for index, age in zip(group.tolist(), ages.tolist(), strict=True)
    ]
