"""The bytes of a stored record: a header for the scan, the templates, then the record as JSON."""

import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from sketchid.records.filters import day_number
from sketchid.records.record import Record
from sketchid.shard.keys import KEY_BYTES

# The birth date as YYYYMMDD, or 0; and the person's key, or the record's if it has no state id.
HEADER = struct.Struct(f"<i{KEY_BYTES}s")
PERSON = slice(HEADER.size - KEY_BYTES, HEADER.size)
# After the header and their count, each template follows its model's id and its own size.
LABEL = struct.Struct("<16sH")
_parse = json.JSONDecoder().raw_decode


def scan_row(template_bytes: int) -> np.dtype[Any]:
    """What memory holds of a record: its place in the store, its header and one template."""
    return np.dtype(
        [
            ("bucket", ">u2"),
            ("key", np.uint8, KEY_BYTES),
            ("cell", ">u4"),
            ("born", "<i4"),
            ("person", np.int64, KEY_BYTES // 8),
            ("template", np.uint8, template_bytes),
        ]
    )


def encode(record: Record, person: bytes, templates: Mapping[str, bytes]) -> bytes:
    header = HEADER.pack(day_number(record.dob) if record.dob else 0, person)
    labelled = (LABEL.pack(model.encode(), len(each)) + each for model, each in templates.items())
    text = json.dumps(record.as_text(), separators=(",", ":")).encode()
    return b"".join([header, bytes([len(templates)]), *labelled, text])


def decode(value: bytes) -> tuple[dict[str, str], dict[str, bytes]]:
    """The record as `Record.as_text` gives it, and its templates."""
    templates, end = split(value)
    return _parse(value[end:].decode())[0], templates


def split(value: bytes) -> tuple[dict[str, bytes], int]:
    """The templates, and where they end."""
    templates, end = {}, HEADER.size + 1
    for _ in range(value[HEADER.size]):
        model, size = LABEL.unpack_from(value, end)
        end += LABEL.size + size
        templates[model.rstrip(b"\0").decode()] = value[end - size : end]
    return templates, end
