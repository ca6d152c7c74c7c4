"""Cases, and the leads in them."""

from collections.abc import Iterator
from pathlib import Path

from sketchid.client import reports
from sketchid.client.connection import Connection
from sketchid.client.saving import saving
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc


class Cases:
    """`agency` is needed only to choose among other agencies' cases of one number."""

    def __init__(self, connection: Connection) -> None:
        self._call, self._stream = connection.call, connection.stream
        self._stub = rpc.CasesStub(connection.channel)

    def all(self) -> list[pb.Case]:
        return list(self._stream(self._stub.ListCases(pb.ListCasesRequest())))

    def open(self, case: str, agency: str = "", export: bool = False) -> Iterator[pb.CaseItem]:
        request = pb.OpenCaseRequest(case_id=case, agency=agency, export=export)
        return self._stream(self._stub.OpenCase(request))

    def open_search(self, search_id: str) -> Iterator[pb.CaseItem]:
        return self._stream(self._stub.OpenSearch(pb.OpenSearchRequest(search_id=search_id)))

    def export(self, case: str, path: Path | str, agency: str = "") -> None:
        """One zip, for disclosure."""
        with saving(path) as file:
            reports.write_disclosure(self.open(case, agency, export=True), file)

    def name_reviewer(self, case: str, reviewer: str, agency: str = "") -> pb.Case:
        request = pb.NameReviewerRequest(case_id=case, agency=agency, reviewer=reviewer)
        return self._call(self._stub.NameReviewer, request)

    def photo(self, search_id: str, rank: int) -> pb.Photo:
        return self._call(self._stub.ViewPhoto, pb.CandidateRef(search_id=search_id, rank=rank))

    def compare(self, search_id: str, rank: int, booking: int = 0) -> pb.Comparison:
        """`booking` counts the candidate's other bookings from 1."""
        candidate = pb.CandidateRef(search_id=search_id, rank=rank)
        return self._call(
            self._stub.Compare, pb.CompareRequest(candidate=candidate, booking=booking)
        )

    def mark_lead(self, search_id: str, rank: int, reasons: str) -> pb.Lead:
        candidate = pb.CandidateRef(search_id=search_id, rank=rank)
        return self._call(
            self._stub.MarkLead, pb.MarkLeadRequest(candidate=candidate, reasons=reasons)
        )

    def review_lead(self, lead_id: str, agree: bool, reasons: str) -> pb.Lead:
        request = pb.ReviewLeadRequest(lead_id=lead_id, agree=agree, reasons=reasons)
        return self._call(self._stub.ReviewLead, request)

    def leads(self, to_review: bool = False) -> list[pb.Lead]:
        return list(self._stream(self._stub.ListLeads(pb.ListLeadsRequest(to_review=to_review))))

    def report_lead(self, lead_id: str, path: Path | str) -> None:
        """One HTML file, with its pictures."""
        with saving(path) as file:
            file.write(reports.lead_report(self.open_lead(lead_id)).encode())

    def open_lead(self, lead_id: str) -> Iterator[pb.CaseItem]:
        """What its report is made of. It is recorded as an export."""
        return self._stream(self._stub.ReportLead(pb.ReportLeadRequest(lead_id=lead_id)))
