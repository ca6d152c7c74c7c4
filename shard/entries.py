"""What is written to a shard, and what comes back."""

from dataclasses import dataclass
from enum import Enum, auto

from sketchid.records.record import Record


@dataclass(frozen=True)
class Content:
    """`templates` is by model id. There are two while the gallery's model is being changed."""

    record: Record
    templates: dict[str, bytes]
    photo: bytes
    portrait: bytes

    def agrees_with(self, other: Content) -> bool:
        """Whether they differ at most in which models they have templates of."""
        return (self.record, self.photo) == (other.record, other.photo) and all(
            other.templates.get(model, template) == template
            for model, template in self.templates.items()
        )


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
