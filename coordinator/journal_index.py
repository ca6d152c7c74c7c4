"""Where in a journal the entries with a given value begin, so that no look-up reads it all."""

import json
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

# Each field that entries are found by, and how many of its characters count.
IDS = ["search_id", "lead_id", "receipt_id", "composite_id"]
FIELDS = dict.fromkeys(["event", "user", "case_key", *IDS], 1000)
FIELDS["time"] = len("2026-05-31")
TEXT = re.compile(rb'"(?:[ !#-\[\]-~]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"')

type Wanted = Mapping[str, Iterable[str]]


def fields_in(line: bytes) -> dict[str, str]:
    """Quotes inside values are escaped, so no user's text can pass for a field."""
    found = {}
    for field, length in FIELDS.items():
        start = line.find(mark := f'"{field}":'.encode())
        if start >= 0 and (text := TEXT.match(line, start + len(mark))):
            found[field] = json.loads(text[0])[:length]
    return found


class JournalIndex:
    """One thread at a time adds lines, in order. Any may look up."""

    def __init__(self) -> None:
        self._places: dict[str, dict[str, array[int]]] = {field: {} for field in FIELDS}

    def add(self, place: int, line: bytes) -> None:
        for field, value in fields_in(line).items():
            self._places[field].setdefault(value, array("q")).append(place)

    def values(self, field: str) -> list[str]:
        """All that the field has had, the one that was used last first."""
        last = {value: at[-1] for value, at in self._places[field].copy().items() if at}
        return sorted(last, key=last.__getitem__, reverse=True)

    def places(self, wanted: Wanted) -> list[int]:
        """Of the lines that have, in each of the fields, one of its values."""
        fewest, *others = sorted((self._any(*pair) for pair in wanted.items()), key=len)
        return [place for place in fewest if all(_holds(each, place) for each in others)]

    def _any(self, field: str, values: Iterable[str]) -> Sequence[int]:
        found = [self._places[field].get(value, ()) for value in set(values)]
        return found[0] if len(found) == 1 else sorted(chain(*found))


def _holds(places: Sequence[int], place: int) -> bool:
    return (at := bisect_left(places, place)) < len(places) and places[at] == place
