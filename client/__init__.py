"""The Python client. It needs only gRPC: neither Ray, OpenCV nor NumPy is imported."""

from importlib import import_module
from typing import TYPE_CHECKING

from sketchid.client.client import Client
from sketchid.client.errors import Busy, ClientError, Denied, Refused, Unavailable
from sketchid.client.patience import Patience
from sketchid.client.profile import Profile
from sketchid.client.results import Candidate, Coverage, Feed, Outcome, SearchResult
from sketchid.records.codes import Race, Sex
from sketchid.records.errors import RecordError
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import Record

if TYPE_CHECKING:
    from sketchid.records.export import read_export
    from sketchid.records.table import Hints

__all__ = [
    "Busy",
    "Candidate",
    "Client",
    "ClientError",
    "Coverage",
    "Denied",
    "Feed",
    "Filter",
    "Hints",
    "Outcome",
    "Patience",
    "Profile",
    "Race",
    "Record",
    "RecordError",
    "Refused",
    "SearchResult",
    "Sex",
    "Unavailable",
    "parse_filter",
    "read_export",
]


def __getattr__(name: str) -> object:
    """The readers of exports are imported when they are wanted, since most calls need none."""
    if module := {"read_export": "export", "Hints": "table"}.get(name):
        return getattr(import_module(f"sketchid.records.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
