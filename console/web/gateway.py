"""A page's JSON as a gRPC call, and the answer as JSON with its pictures and fixed wordings."""

import itertools
import json
from contextlib import closing
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.message import Message

from sketchid.client import Client, Refused
from sketchid.client.connection import CALL_SECONDS
from sketchid.client.notices import (
    describe_chance,
    describe_coverage,
    describe_entry,
    describe_feeds,
)
from sketchid.client.reports import inline
from sketchid.client.results import to_coverage
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain

# The pages need no others, so no page can make a profile or erase a record.
CALLS = {
    "Examination": "Search Verify Preview Count",
    "Composites": "Evolve SaveComposite",
    "Cases": "ListCases OpenCase OpenSearch Compare NameReviewer MarkLead ReviewLead ListLeads",
    "Governance": "GetCaller GetPolicy",
    "Audit": "ReadAudit VerifyAudit",
    "Operations": "Status",
}


def call(client: Client, service: str, name: str, fields: Any, most: int | None) -> list[Any]:
    """The call's first so many responses."""
    if name not in CALLS.get(service, "").split():
        raise Refused("the workbench does not make that call; use the command line")
    method = pb.DESCRIPTOR.services_by_name[service].methods_by_name[name]
    asked, answered = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
    try:
        request = json_format.ParseDict(fields, asked())
    except json_format.ParseError:
        raise Refused("a value is not of the kind that its field takes; correct it") from None
    # On the wire, one message is a stream like any other.
    send = client.connection.channel.stream_stream(
        f"/{method.containing_service.full_name}/{name}",
        asked.SerializeToString,
        answered.FromString,
    )
    with closing(client.connection.stream(send(iter([request]), CALL_SECONDS))) as responses:
        return [plain(each, _shown) for each in itertools.islice(responses, most)]


def _shown(message: Message) -> dict[str, Any]:
    shown: dict[str, Any] = {
        field.name: list(map(inline, value)) if field.is_repeated else inline(value)
        for field in message.DESCRIPTOR.fields
        if field.type == field.TYPE_BYTES
        for value in [getattr(message, field.name)]
    }
    if isinstance(message, pb.Candidate):
        shown["chance"] = describe_chance(message.chance)
    if isinstance(message, pb.AuditEntry):
        shown["summary"] = describe_entry(json.loads(message.json))
    if isinstance(message, pb.Coverage):
        coverage = to_coverage(message)
        shown |= {"summary": describe_coverage(coverage), "imports": describe_feeds(coverage)}
    return shown
