"""The Python client. It needs only gRPC: neither Ray, OpenCV nor NumPy is imported."""

from sketchid.client.client import Client
from sketchid.client.errors import Busy, ClientError, Refused, Unavailable
from sketchid.client.results import Candidate, Coverage, Outcome, SearchResult
from sketchid.records.codes import Race, Sex
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import Record

__all__ = [
    "Busy",
    "Candidate",
    "Client",
    "ClientError",
    "Coverage",
    "Filter",
    "Outcome",
    "Race",
    "Record",
    "Refused",
    "SearchResult",
    "Sex",
    "Unavailable",
    "parse_filter",
]
