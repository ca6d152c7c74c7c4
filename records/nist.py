"""ANSI/NIST-ITL transactions: the Type-2 fields, and the frontal face among the Type-10 images."""

import re
from contextlib import suppress
from typing import Any

import nistitl

from sketchid.records.codes import is_blank
from sketchid.records.errors import RecordError
from sketchid.records.files import (
    MAX_FILE_BYTES,
    File,
    Packed,
    is_image,
    opened,
    path_of,
    unreadable,
)
from sketchid.records.rows import Given

SUFFIXES = {".an2", ".an2k", ".eft", ".ebts", ".nist", ".nst"}
OPENING = re.compile(rb"1\.0{0,8}1:\d")
TRANSACTION, CHARACTER_SET = 9, 15
TYPE_2 = {"person_id": 15, "name": 18, "dob": 22, "sex": 24, "race": 25}
TYPE_2 |= {"booking_date": 45, "treated_as_adult": 87}
KIND, PHOTO_DATE, COMPRESSION, POSE, IMAGE = 3, 5, 11, 20, 999
UTF_8 = "3"
PART_DATE = re.compile(r"\d{4}(00\d\d|\d\d00)")


def is_nist(file: File) -> bool:
    """Systems name these files as they like, so any that is no image is told by its opening."""
    if is_image(file):
        return False
    if path_of(file).suffix.lower() in SUFFIXES:
        return True
    with suppress(OSError):
        if isinstance(file, Packed) or file.is_file():
            with opened(file) as stream:
                return bool(OPENING.match(stream.read(16)))
    return False


def read_nist(file: File) -> Given:
    """The record id is the transaction's number."""
    cells, warnings = {"image": str(path_of(file).absolute())}, []
    try:
        data, message = _parse(file)
        is_utf_8 = any(each.lstrip("0") == UTF_8 for each in _values(message[0], CHARACTER_SET))
        cells["record_id"] = _first(message[0], TRANSACTION)
        for record in [each for each in message if each.type == 2][:1]:
            cells |= {field: _first(record, tag) for field, tag in TYPE_2.items()}
            if is_utf_8:  # which the library takes for Latin-1 all the same
                cells["name"] = cells["name"].encode("latin-1").decode(errors="replace")
            births = [each for each in _values(record, TYPE_2["dob"]) if not is_blank(each)]
            whole = [each for each in births if not PART_DATE.fullmatch(each)]
            cells["dob"] = whole[0] if whole else ""
            if len(set(births)) > 1 and whole:
                warnings.append("it gives several birth dates; the first was taken")
            elif births and not whole:
                warnings.append("its birth date lacks the month or the day; taken as unknown")
        face = _frontal_face([each for each in message if each.type == 10])
    except RecordError as error:
        return Given(str(file), cells, flaw=str(error))
    if is_blank(cells.get("booking_date", "")):
        cells["booking_date"] = _first(face, PHOTO_DATE)
    start = data.index(photo := face[IMAGE].value)
    part = slice(start, start + len(photo))
    image = Packed(path_of(file), lambda: file.read_bytes()[part])
    return Given(str(file), cells, image, warnings=tuple(warnings))


def _parse(file: File) -> tuple[bytes, Any]:
    try:
        if not isinstance(file, Packed) and file.stat().st_size > MAX_FILE_BYTES:
            raise RecordError(f"it is over {MAX_FILE_BYTES >> 20} MiB; export the face alone")
        data = file.read_bytes()
    except OSError as error:
        raise unreadable(file, error) from None
    damaged = RecordError(
        "it is not a whole ANSI/NIST-ITL file in the traditional encoding; export it again"
    )
    if not OPENING.match(data):
        raise damaged
    message = nistitl.Message()
    try:
        message.parse(data)
    except Exception:
        raise damaged from None
    return data, message


def _frontal_face(images: list[Any]) -> Any:
    """One that is marked as frontal, or else one whose pose is not given."""
    faces = [each for each in images if _first(each, KIND).upper() == "FACE"]
    if not faces:
        others = ", only tattoos, scars or marks" * bool(images)
        raise RecordError(f"it holds no face photo{others}; export it with the booking photo")
    frontal = [each for pose in ("F", "") for each in faces if _first(each, POSE).upper() == pose]
    if not frontal:
        raise RecordError("it holds no frontal face photo; export it with the front view")
    if not (filled := [each for each in frontal if each[IMAGE] and each[IMAGE].value]):
        raise RecordError("its face photo is empty; export it again with the image")
    if _first(filled[0], COMPRESSION).upper().startswith(("NONE", "WSQ")):
        raise RecordError("its face photo is raw or WSQ; export it as JPEG, JPEG 2000 or PNG")
    return filled[0]


def _values(record: Any, tag: int) -> list[str]:
    """The first item of each of a field's values."""
    field = record[tag]
    values = [] if field is None else field.value
    listed = values if isinstance(values, list) else [values]
    return [str(each[0] if isinstance(each, list) else each).strip(" ") for each in listed]


def _first(record: Any, tag: int) -> str:
    return next(iter(_values(record, tag)), "")
