"""How many of the people searched would reach a score by chance.

Nearly all who are searched are impostors, so a search's own scores measure this, for its probe
and for the groups that its filter keeps. Their upper tail is taken to fall off exponentially.
"""

from collections.abc import Sequence

import numpy as np

# The tail is at most so many of the best scores, and at most a quarter of all.
TAIL = 100
# The very best may be the person sought and their relatives, so they count only as being high.
UNTRUSTED = 3
FEWEST = 8


def by_chance(scores: Sequence[float], searched: int) -> list[float]:
    """`scores` has the best people's, the highest first: all, or more than TAIL of them.

    Below the tail, and where there are too few for one, it is simply how many did reach each.
    """
    falling = np.array(scores, float)
    reached = np.searchsorted(-falling, -falling, "right").astype(float)
    size = min(TAIL, (searched if len(falling) > TAIL else len(falling)) // 4)
    if size < FEWEST:
        return reached.tolist()
    excess = falling[:size] - falling[size]
    if (scale := np.minimum(excess, excess[UNTRUSTED]).sum() / (size - UNTRUSTED)) > 0:
        reached[:size] = np.where(excess > 0, size * np.exp(-excess / scale), reached[:size])
    return reached.tolist()
