"""The gRPC servicers: thin shells that hand a call on and count it. `Calls` has admitted it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import grpc

from sketchid.cluster.check import Finding, check
from sketchid.coordinator import (
    accounts,
    cases,
    composites,
    disclosure,
    holdings,
    leads,
    oversight,
    viewing,
)
from sketchid.coordinator.access import calls_of
from sketchid.coordinator.backup import stream_backup
from sketchid.coordinator.calls import Calls
from sketchid.coordinator.core import Core
from sketchid.coordinator.enroll import Enroller
from sketchid.coordinator.expunge import Expunger
from sketchid.coordinator.metrics import Metrics
from sketchid.coordinator.preview import preview
from sketchid.coordinator.reach import count
from sketchid.coordinator.retrain import retrain
from sketchid.coordinator.search import search
from sketchid.coordinator.search_terms import Allowance
from sketchid.coordinator.status import status
from sketchid.coordinator.verify import verify
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc

Context = grpc.ServicerContext


@dataclass(frozen=True)
class Service:
    core: Core
    calls: Calls
    metrics: Metrics
    allowance: Allowance
    enroller: Enroller
    expunger: Expunger


class Examination(Service, rpc.ExaminationServicer):
    def Search(
        self, requests: Iterator[pb.SearchRequest], context: Context
    ) -> Iterator[pb.SearchResponse]:
        for request in requests:
            with self.metrics.search_seconds.time():
                response = search(self.core, self.allowance, self.calls.caller(context), request)
            outcome = "complete" if response.coverage.complete else "partial"
            self.metrics.searches.labels("refused" if response.error else outcome).inc()
            self.metrics.comparisons.inc(response.coverage.searched)
            yield response

    def Verify(self, request: pb.VerifyRequest, context: Context) -> pb.Verification:
        return verify(self.core, self.allowance, self.calls.caller(context), request)

    def Preview(self, request: pb.PreviewRequest, context: Context) -> pb.PreviewResponse:
        return preview(self.core, request)

    def Count(self, request: pb.CountRequest, context: Context) -> pb.CountResponse:
        return count(self.core, self.calls.caller(context), request)


class Composites(Service, rpc.CompositesServicer):
    def Evolve(self, request: pb.EvolveRequest, context: Context) -> pb.Round:
        return self.core.sittings.evolve(request)

    def SaveComposite(
        self, request: pb.SaveCompositeRequest, context: Context
    ) -> pb.BuiltComposite:
        return composites.save_composite(self.core, self.calls.caller(context), request)

    def OpenComposite(
        self, request: pb.OpenCompositeRequest, context: Context
    ) -> pb.BuiltComposite:
        return composites.open_composite(self.core, self.calls.caller(context), request)

    def InstallFaces(self, request: pb.InstallFacesRequest, context: Context) -> pb.InstalledFaces:
        return composites.install_faces(self.core, self.calls.caller(context), request)


class Cases(Service, rpc.CasesServicer):
    def ListCases(self, request: pb.ListCasesRequest, context: Context) -> Iterator[pb.Case]:
        return (file.summary() for file in cases.cases_of(self.core, self.calls.caller(context)))

    def OpenCase(self, request: pb.OpenCaseRequest, context: Context) -> Iterator[pb.CaseItem]:
        return disclosure.open_case(self.core, self.calls.caller(context), request)

    def OpenSearch(self, request: pb.OpenSearchRequest, context: Context) -> Iterator[pb.CaseItem]:
        return disclosure.open_search(self.core, self.calls.caller(context), request)

    def Compare(self, request: pb.CompareRequest, context: Context) -> pb.Comparison:
        return viewing.compare(self.core, self.calls.caller(context), request)

    def ViewPhoto(self, request: pb.CandidateRef, context: Context) -> pb.Photo:
        return viewing.view_photo(self.core, self.calls.caller(context), request)

    def NameReviewer(self, request: pb.NameReviewerRequest, context: Context) -> pb.Case:
        return cases.name_reviewer(self.core, self.calls.caller(context), request)

    def MarkLead(self, request: pb.MarkLeadRequest, context: Context) -> pb.Lead:
        return leads.mark_lead(self.core, self.calls.caller(context), request)

    def ReviewLead(self, request: pb.ReviewLeadRequest, context: Context) -> pb.Lead:
        return leads.review_lead(self.core, self.calls.caller(context), request)

    def ListLeads(self, request: pb.ListLeadsRequest, context: Context) -> Iterator[pb.Lead]:
        return leads.list_leads(self.core, self.calls.caller(context), request)

    def ReportLead(self, request: pb.ReportLeadRequest, context: Context) -> Iterator[pb.CaseItem]:
        return disclosure.report_lead(self.core, self.calls.caller(context), request)


class Enrollment(Service, rpc.EnrollmentServicer):
    def Enroll(
        self, requests: Iterator[pb.EnrollRequest], context: Context
    ) -> Iterator[pb.EnrollResponse]:
        for response, seconds in self.enroller.enroll(self.calls.caller(context), requests):
            self.metrics.enroll_seconds.observe(seconds)
            yield self._counted(response)

    def Offer(self, request: pb.EnrollRequest, context: Context) -> pb.EnrollResponse:
        return self._counted(self.enroller.offer(self.calls.caller(context), request))

    def ListRecords(
        self, request: pb.ListRecordsRequest, context: Context
    ) -> Iterator[pb.ListRecordsResponse]:
        return holdings.list_records(self.core, self.calls.caller(context), request)

    def Withdraw(
        self, request: pb.WithdrawRequest, context: Context
    ) -> Iterator[pb.WithdrawResponse]:
        return holdings.withdraw(self.core, self.calls.caller(context), request)

    def Share(self, request: pb.ShareRequest, context: Context) -> pb.ShareResponse:
        user = self.calls.caller(context)
        agency = self.core.agency_for(user, request.agency)
        return self.core.sharing.share(user, agency, request)

    def Expunge(self, request: pb.ExpungeRequest, context: Context) -> pb.ExpungeResponse:
        return self.expunger.expunge(self.calls.caller(context), request)

    def GetReceipt(self, request: pb.GetReceiptRequest, context: Context) -> pb.ExpungeResponse:
        return self.expunger.receipt(self.calls.caller(context), request)

    def _counted(self, response: pb.EnrollResponse) -> pb.EnrollResponse:
        for kind, number in Counter(outcome.kind for outcome in response.outcomes).items():
            if kind != pb.Outcome.PHOTO_NEEDED:
                self.metrics.enrollments.labels(pb.Outcome.Kind.Name(kind).lower()).inc(number)
        return response


class Governance(Service, rpc.GovernanceServicer):
    def AddUser(self, request: pb.AddUserRequest, context: Context) -> pb.Certificate:
        return accounts.add_user(self.core, self.calls.caller(context), request)

    def RenewUser(self, request: pb.RenewUserRequest, context: Context) -> pb.Certificate:
        return accounts.renew_user(self.core, self.calls.caller(context), request)

    def RevokeUser(self, request: pb.RevokeUserRequest, context: Context) -> pb.User:
        return accounts.revoke_user(self.core, self.calls.caller(context), request)

    def ListUsers(self, request: pb.ListUsersRequest, context: Context) -> Iterator[pb.User]:
        return iter(accounts.list_users(self.core, self.calls.caller(context)))

    def GetPolicy(self, request: pb.GetPolicyRequest, context: Context) -> pb.Policy:
        return pb.Policy(**asdict(self.core.policy.current()))

    def GetCaller(self, request: pb.GetCallerRequest, context: Context) -> pb.Caller:
        user = self.calls.caller(context)
        return pb.Caller(user=accounts.describe(user), calls=calls_of(user))


class Audit(Service, rpc.AuditServicer):
    def VerifyAudit(
        self, request: pb.VerifyAuditRequest, context: Context
    ) -> pb.VerifyAuditResponse:
        return oversight.verify_audit(self.core, request)

    def ReadAudit(self, request: pb.ReadAuditRequest, context: Context) -> Iterator[pb.AuditEntry]:
        return oversight.read_audit(self.core, self.calls.caller(context), request)

    def ReportYear(self, request: pb.ReportYearRequest, context: Context) -> pb.YearReport:
        return oversight.report_year(self.core, request)


class Operations(Service, rpc.OperationsServicer):
    def Status(self, request: pb.StatusRequest, context: Context) -> pb.StatusResponse:
        return status(self.core, self.calls.caller(context))

    def Resize(self, request: pb.ResizeRequest, context: Context) -> pb.StatusResponse:
        user = self.calls.caller(context)
        counts = {field.name: value for field, value in request.ListFields()}
        self.core.supervisor.resize(**counts)
        self.core.audit.append("resize", **user.as_actor, **counts)
        return status(self.core, user)

    def Drain(self, request: pb.DrainRequest, context: Context) -> pb.StatusResponse:
        user = self.calls.caller(context)
        self.core.supervisor.drain(request.node, not request.undo)
        self.core.audit.append("drain", **user.as_actor, node=request.node, undo=request.undo)
        return status(self.core, user)

    def Retrain(
        self, requests: Iterator[pb.RetrainRequest], context: Context
    ) -> Iterator[pb.RetrainResponse]:
        return retrain(self.core, self.calls.caller(context), requests)

    def Check(self, request: pb.CheckRequest, context: Context) -> Iterator[pb.CheckResponse]:
        checked = 0
        for step in check(self.core.replicas):
            if isinstance(step, Finding):
                yield pb.CheckResponse(checked=checked, finding=pb.Finding(**asdict(step)))
            else:
                checked += step
                yield pb.CheckResponse(checked=checked)

    def Backup(self, request: pb.BackupRequest, context: Context) -> Iterator[pb.BackupResponse]:
        return stream_backup(self.core, self.calls.caller(context))
