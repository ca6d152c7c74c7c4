"""The durable record of where the copies are, which have every write, and the model."""

import secrets
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from sketchid.cluster.errors import ClusterError
from sketchid.records import versioned
from sketchid.shard.disk import replace_file
from sketchid.shard.keys import KeyRange, keys_of_shard

FORMAT = 1
MAX_SHARDS = 256
MAX_REPLICAS = 5


@dataclass
class Copy:
    """One store, which holds shard `shard` of `shards`.

    `in_sync` means that it has every acknowledged write. `floor` is a version that it is known to
    have reached, which exposes a disk put back from an older image; None if it has never served.
    """

    node: str
    shard: int
    shards: int
    in_sync: bool = False
    floor: int | None = None
    name: str = field(default_factory=lambda: secrets.token_hex(6))

    @cached_property
    def keys(self) -> KeyRange:
        return keys_of_shard(self.shard, self.shards)


@dataclass
class Placement:
    """Searches use the copies cut for `shards`. `homes` lists the nodes that each shard should be
    on, and has another length while the count is being changed. `retired` copies await deletion.

    `models` gives template sizes by model id: first the one that searches use, then any that the
    gallery is changing to.
    """

    shards: int
    replicas: int
    homes: list[list[str]]
    models: dict[str, int]
    epoch: int = 0
    draining: list[str] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    retired: list[Copy] = field(default_factory=list)

    @property
    def model(self) -> str:
        return next(iter(self.models))

    @property
    def next_model(self) -> str:
        """Empty if there is none."""
        return "".join(list(self.models)[1:])

    @classmethod
    def empty(cls, shards: int, replicas: int, models: dict[str, int]) -> Placement:
        check_counts(shards, replicas)
        return cls(shards, replicas, [[] for _ in range(shards)], models)

    @classmethod
    def load(cls, path: Path) -> Placement:
        cause = "is missing or damaged; take it from a mirror, or restore a backup"
        with versioned.opened(path, FORMAT, ClusterError, cause) as saved:
            copies = {key: [Copy(**copy) for copy in saved[key]] for key in ("copies", "retired")}
            return cls(**saved | copies)

    def save(self, path: Path) -> None:
        replace_file(path, versioned.dumps(FORMAT, asdict(self)))


def check_counts(shards: int, replicas: int) -> None:
    if not (1 <= shards <= MAX_SHARDS and 1 <= replicas <= MAX_REPLICAS):
        raise ClusterError(f"give 1 to {MAX_SHARDS} shards and 1 to {MAX_REPLICAS} replicas")


def plan_homes(homes: list[list[str]], nodes: list[str], replicas: int) -> list[list[str]]:
    """Spread each shard over different nodes, evenly, and move as few copies as that allows."""
    replicas = min(replicas, len(nodes))
    planned = [[node for node in home if node in nodes][:replicas] for home in homes]

    def load(node: str) -> int:
        return sum(node in home for home in planned)

    for home in planned:
        while len(home) < replicas:
            home.append(min((node for node in nodes if node not in home), key=load))
    while load(fullest := max(nodes, key=load)) > load(emptiest := min(nodes, key=load)) + 1:
        home = next(home for home in planned if fullest in home and emptiest not in home)
        home[home.index(fullest)] = emptiest
    return planned
