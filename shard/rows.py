"""The bytes of a stored record: a header for the scan, the templates, then its card as JSON."""

import json
import struct
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np

from sketchid.records.dates import day_number
from sketchid.records.record import Record
from sketchid.shard.entries import REVISION_BYTES, Card, History
from sketchid.shard.keys import AGENCY_BYTES, KEY_BYTES

# The birth date as YYYYMMDD, or 0; the person's key, or the record's if it has no state id; the
# agency's key; and the card's revision.
HEADER = struct.Struct(f"<i{KEY_BYTES}s{AGENCY_BYTES}s{REVISION_BYTES}s")
PERSON = slice(4, 4 + KEY_BYTES)
AGENCY = slice(PERSON.stop, PERSON.stop + AGENCY_BYTES)
REVISION = slice(AGENCY.stop, HEADER.size)
# After the header and their count, each template follows its model's id and its own size.
LABEL = struct.Struct("<16sH")
_parse = json.JSONDecoder().raw_decode
_dump = json.JSONEncoder(separators=(",", ":")).encode


def scan_row(template_bytes: int) -> np.dtype[Any]:
    """What memory is given of a record: its place in the store, its header and one template."""
    return np.dtype(
        [
            ("bucket", ">u2"),
            ("key", np.uint8, KEY_BYTES),
            ("cell", ">u4"),
            ("born", "<i4"),
            ("person", np.int64, KEY_BYTES // 8),
            ("agency", f"V{AGENCY_BYTES}"),
            ("revision", f"V{REVISION_BYTES}"),
            ("template", np.uint8, template_bytes),
        ]
    )


def encode(card: Card, person: bytes, agency: bytes, templates: Mapping[str, bytes]) -> bytes:
    born = day_number(card.record.dob) if card.record.dob else 0
    header = HEADER.pack(born, person, agency, card.revision)
    labelled = (LABEL.pack(model.encode(), len(each)) + each for model, each in templates.items())
    return b"".join([header, bytes([len(templates)]), *labelled, dump_card(card).encode()])


def decode(value: bytes) -> tuple[dict[str, str], dict[str, bytes]]:
    """The record as `Record.as_text` gives it, and its templates."""
    templates, end = split(value)
    return _parse(value[end:].decode())[0], templates


def card_in(value: bytes) -> Card:
    return load_card(value[split(value)[1] :].decode())


def dump_card(card: Card) -> str:
    """Two values, the record first, since a search needs no more."""
    rest = [card.digest, card.eyes, card.batch, card.withdrawn]
    return _dump(card.record.as_text()) + _dump(rest)


def load_card(text: str) -> Card:
    record, end = _parse(text)
    return Card(Record.from_text(**record), *_parse(text, end)[0])


def dump_history(history: History) -> bytes:
    return _dump([(dump_card(card), b64encode(jpeg).decode()) for card, jpeg in history]).encode()


def load_history(data: bytes) -> History:
    return tuple((load_card(card), b64decode(jpeg)) for card, jpeg in json.loads(data))


def split(value: bytes) -> tuple[dict[str, bytes], int]:
    """The templates, and where they end."""
    templates, end = {}, HEADER.size + 1
    for _ in range(value[HEADER.size]):
        model, size = LABEL.unpack_from(value, end)
        end += LABEL.size + size
        templates[model.rstrip(b"\0").decode()] = value[end - size : end]
    return templates, end
