"""The Python client. It needs only gRPC: neither Ray, OpenCV nor NumPy is imported."""

from sketchid.client.client import Client
from sketchid.client.errors import Busy, ClientError, Denied, Refused, Unavailable
from sketchid.client.patience import Patience
from sketchid.client.profile import Profile
from sketchid.client.results import Candidate, Coverage, Feed, Outcome, SearchResult
from sketchid.records.codes import Race, Sex
from sketchid.records.errors import RecordError
from sketchid.records.export import read_export
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import Record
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
