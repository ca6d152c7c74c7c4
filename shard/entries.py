"""What is written to a shard."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from sketchid.records.record import Record

REVISION_BYTES = 8


@dataclass(frozen=True)
class Card:
    """A record, which photo it has, and how it stands.

    `digest` is the photo's SHA-256, `eyes` any positions that came with it, and `batch` the import
    that added or last changed it. A record that is `withdrawn` is kept, but never searched.
    """

    record: Record
    digest: str = ""
    eyes: str = ""
    batch: str = ""
    withdrawn: bool = False

    @property
    def revision(self) -> bytes:
        """Names all that a search shows of it."""
        return self._hash[:REVISION_BYTES]

    @property
    def secret(self) -> bytes:
        """Known only with the whole card, so whatever is sealed under it is erased with that."""
        return self._hash[-32:]

    @cached_property
    def _hash(self) -> bytes:
        shown = [*self.record.as_text().values(), self.digest, self.eyes]
        return hashlib.blake2b("\0".join(shown).encode()).digest()


# Cards, each with its portrait, the oldest first.
History = tuple[tuple[Card, bytes], ...]


@dataclass(frozen=True)
class Content:
    """`templates` is by model id. There are two while the gallery's model is being changed.

    `earlier` is what searches showed before the record was corrected. Cases refer to it.
    """

    card: Card
    templates: dict[str, bytes]
    photo: bytes
    portrait: bytes
    earlier: History = ()

    @property
    def record(self) -> Record:
        return self.card.record

    @property
    def history(self) -> History:
        return (*self.earlier, (self.card, self.portrait))


@dataclass(frozen=True)
class Entry:
    """One key's whole state; without `content`, its removal.

    A store keeps the highest version that it has seen of each key, removals included. So entries
    may arrive late, twice or in any order, and copies that saw the same ones are the same.
    """

    key: bytes
    version: int
    content: Content | None
