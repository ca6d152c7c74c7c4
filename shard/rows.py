"""The bytes of a stored record: what the scan needs at fixed offsets, then the record as JSON."""

import json
import struct
from typing import Any

import numpy as np

from sketchid.records.filters import day_number
from sketchid.records.record import Record
from sketchid.shard.keys import KEY_BYTES

# The birth date as YYYYMMDD, or 0; and the person's key, or the record's if it has no state id.
HEADER = struct.Struct(f"<i{KEY_BYTES}s")
PERSON = slice(HEADER.size - KEY_BYTES, HEADER.size)
_parse = json.JSONDecoder().raw_decode


def scan_row(template_bytes: int) -> np.dtype[Any]:
    """What memory holds of a record: its place in the store, then the start of its value."""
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


def encode(record: Record, person: bytes, template: bytes) -> bytes:
    header = HEADER.pack(day_number(record.dob) if record.dob else 0, person)
    return header + template + json.dumps(record.as_text(), separators=(",", ":")).encode()


def decode(value: bytes, template_bytes: int) -> tuple[dict[str, str], bytes]:
    """The record as `Record.as_text` gives it, and its template."""
    end = HEADER.size + template_bytes
    return _parse(value[end:].decode())[0], value[HEADER.size : end]
