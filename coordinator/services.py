"""The gRPC servicers: thin shells that admit a call, hand it on and count it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import grpc

from sketchid.cluster.check import Finding, check
from sketchid.coordinator.backup import stream_backup
from sketchid.coordinator.calls import Calls
from sketchid.coordinator.core import Core
from sketchid.coordinator.enroll import enroll
from sketchid.coordinator.expunge import Expunger
from sketchid.coordinator.metrics import Metrics
from sketchid.coordinator.retrain import retrain
from sketchid.coordinator.search import search
from sketchid.coordinator.status import status
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc

Context = grpc.ServicerContext


@dataclass(frozen=True)
class Service:
    core: Core
    calls: Calls
    metrics: Metrics
    expunger: Expunger


class Examination(Service, rpc.ExaminationServicer):
    def Search(
        self, requests: Iterator[pb.SearchRequest], context: Context
    ) -> Iterator[pb.SearchResponse]:
        with self.calls.admit("search", context) as user:
            for request in requests:
                with self.metrics.search_seconds.time():
                    response = search(self.core, user, request)
                outcome = "complete" if response.coverage.complete else "partial"
                self.metrics.searches.labels("refused" if response.error else outcome).inc()
                self.metrics.comparisons.inc(response.coverage.searched)
                yield response


class Enrollment(Service, rpc.EnrollmentServicer):
    def Enroll(
        self, requests: Iterator[pb.EnrollRequest], context: Context
    ) -> Iterator[pb.EnrollResponse]:
        with self.calls.admit("enrollment", context) as user:
            for response, seconds in enroll(self.core, user, requests):
                self.metrics.enroll_seconds.observe(seconds)
                for outcome in response.outcomes:
                    self.metrics.enrollments.labels(
                        pb.Outcome.Kind.Name(outcome.kind).lower()
                    ).inc()
                yield response

    def Expunge(self, request: pb.ExpungeRequest, context: Context) -> pb.ExpungeResponse:
        with self.calls.admit("other", context) as user:
            return self.expunger.expunge(user, request)


class Operations(Service, rpc.OperationsServicer):
    def Status(self, request: pb.StatusRequest, context: Context) -> pb.StatusResponse:
        with self.calls.admit("other", context):
            return status(self.core)

    def Resize(self, request: pb.ResizeRequest, context: Context) -> pb.StatusResponse:
        with self.calls.admit("other", context) as user:
            counts = {field.name: value for field, value in request.ListFields()}
            self.core.supervisor.resize(**counts)
            self.core.audit.append("resize", user=user, **counts)
            return status(self.core)

    def Drain(self, request: pb.DrainRequest, context: Context) -> pb.StatusResponse:
        with self.calls.admit("other", context) as user:
            self.core.supervisor.drain(request.node, not request.undo)
            self.core.audit.append("drain", user=user, node=request.node, undo=request.undo)
            return status(self.core)

    def Retrain(
        self, requests: Iterator[pb.RetrainRequest], context: Context
    ) -> Iterator[pb.RetrainResponse]:
        with self.calls.admit("retrain", context) as user:
            yield from retrain(self.core, user, requests)

    def Check(self, request: pb.CheckRequest, context: Context) -> Iterator[pb.CheckResponse]:
        with self.calls.admit("check", context):
            checked = 0
            for step in check(self.core.replicas):
                if isinstance(step, Finding):
                    yield pb.CheckResponse(checked=checked, finding=pb.Finding(**asdict(step)))
                else:
                    checked += step
                    yield pb.CheckResponse(checked=checked)

    def Backup(self, request: pb.BackupRequest, context: Context) -> Iterator[pb.BackupResponse]:
        with self.calls.admit("backup", context) as user:
            yield from stream_backup(self.core, user)

    def VerifyAudit(
        self, request: pb.VerifyAuditRequest, context: Context
    ) -> pb.VerifyAuditResponse:
        with self.calls.admit("other", context):
            return pb.VerifyAuditResponse(**asdict(self.core.audit.verify()))
