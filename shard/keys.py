"""Opaque keys, and the slots that they fall in.

LMDB keeps the bytes of deleted keys, so no key may spell a record id or a state id. A key's
first two bytes are its slot, which makes each run of slots one range of a store.
"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

KEY_BYTES = 16
AGENCY_BYTES = 8
SLOTS = 1 << 16
END = b"\xff" * (KEY_BYTES + 1)


def record_key(secret: bytes, agency: str, record_id: str) -> bytes:
    """Agencies' names are typed, so another letter case must not make another gallery."""
    return _digest(secret, b"record", f"{agency.casefold()}\0{record_id}")


def person_key(secret: bytes, person_id: str) -> bytes:
    return _digest(secret, b"person", person_id)


@lru_cache(1024)
def agency_key(secret: bytes, agency: str) -> bytes:
    return _digest(secret, b"agency", agency.casefold())[:AGENCY_BYTES]


@dataclass(frozen=True)
class KeyRange:
    start: bytes
    stop: bytes

    def __contains__(self, key: bytes) -> bool:
        return self.start <= key < self.stop

    def __bool__(self) -> bool:
        return self.start < self.stop

    def __and__(self, other: KeyRange) -> KeyRange:
        return KeyRange(max(self.start, other.start), min(self.stop, other.stop))

    def after(self, key: bytes) -> KeyRange:
        return KeyRange(key + b"\0", self.stop)

    def through(self, key: bytes) -> KeyRange:
        return KeyRange(self.start, key + b"\0")


def keys_of_shard(shard: int, shards: int) -> KeyRange:
    """The run of slots that one of so many shards holds."""
    start, stop = (index * SLOTS // shards for index in (shard, shard + 1))
    return KeyRange(start.to_bytes(2), stop.to_bytes(2) if stop < SLOTS else END)


def _digest(secret: bytes, kind: bytes, text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=KEY_BYTES, key=secret, person=kind).digest()
