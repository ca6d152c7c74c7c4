"""What is written to a shard, and what comes back."""

from dataclasses import dataclass
from enum import Enum, auto

from sketchid.records.record import Record


@dataclass(frozen=True)
class Content:
    record: Record
    template: bytes
    photo: bytes
    portrait: bytes


@dataclass(frozen=True)
class Entry:
    """One key's whole state; without `content`, its removal.

    A store keeps the highest version that it has seen of each key, removals included. So entries
    may arrive late, twice or in any order, and copies that saw the same ones are the same.
    """

    key: bytes
    version: int
    content: Content | None


class Change(Enum):
    ADDED = auto()
    UPDATED = auto()
    UNCHANGED = auto()
    REMOVED = auto()
