"""What surrounds every call: who is calling, whether there is room, and how errors are told."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import grpc

from sketchid.cluster.errors import ClusterError, Unavailable
from sketchid.coordinator.access import permit
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Busy, Denied, DeploymentError, NotFound, Unrecognised
from sketchid.coordinator.metrics import Metrics
from sketchid.coordinator.users import User, facts_of
from sketchid.face.errors import FaceError
from sketchid.proto import CAUSE, RETRY_HINT
from sketchid.records.errors import RecordError
from sketchid.shard.errors import DiskFull, StoreError

SEARCH = "Examination/Search"
RETRY_MILLISECONDS = 500
# Each error's status, and its cause in the metrics. The first that fits is used.
STATUSES: list[tuple[type[Exception], grpc.StatusCode, str]] = [
    (RecordError, grpc.StatusCode.INVALID_ARGUMENT, "bad_request"),
    (FaceError, grpc.StatusCode.INVALID_ARGUMENT, "bad_request"),
    (Unrecognised, grpc.StatusCode.UNAUTHENTICATED, "denied"),
    (Denied, grpc.StatusCode.PERMISSION_DENIED, "denied"),
    (NotFound, grpc.StatusCode.NOT_FOUND, "not_found"),
    (Busy, grpc.StatusCode.RESOURCE_EXHAUSTED, "busy"),
    (DiskFull, grpc.StatusCode.RESOURCE_EXHAUSTED, "disk_full"),
    (Unavailable, grpc.StatusCode.UNAVAILABLE, "unavailable"),
    (ClusterError, grpc.StatusCode.FAILED_PRECONDITION, "bad_request"),
    (StoreError, grpc.StatusCode.FAILED_PRECONDITION, "storage"),
    (DeploymentError, grpc.StatusCode.FAILED_PRECONDITION, "storage"),
    (Exception, grpc.StatusCode.INTERNAL, "internal"),
]

log = logging.getLogger(__name__)


class Calls(grpc.ServerInterceptor):
    """Each kind of call has its own room, so that bulk enrollment cannot crowd out searches."""

    def __init__(self, core: Core, metrics: Metrics) -> None:
        self._core, config = core, core.deployment.config
        self.limits = {
            "search": config.max_searches,
            "enrollment": config.max_enrollments,
            "backup": 1,
            "check": 1,
            "retrain": 1,
            "other": 32,
        }
        self._room = {kind: threading.Semaphore(limit) for kind, limit in self.limits.items()}
        self._metrics = metrics
        for kind in self.limits:
            metrics.calls.labels(kind)
        for *_, cause in STATUSES:
            metrics.errors.labels(cause)

    def caller(self, context: grpc.ServicerContext) -> User:
        return self._core.users.holder(_certificate(context))

    def intercept_service(self, continuation: Callable[[Any], Any], details: Any) -> Any:
        """Every handler is wrapped, so none can forget to check."""
        if not (handler := continuation(details)):
            return None
        call = details.method.rpartition(".")[2]
        streams = handler.request_streaming, handler.response_streaming
        shape = "_".join("stream" if each else "unary" for each in streams)

        def checked(messages: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            for message in messages:
                self.caller(context)  # a revocation ends the calls that are under way
                yield message

        def behave(request: Any, context: grpc.ServicerContext) -> Any:
            request = checked(request, context) if handler.request_streaming else request
            return getattr(handler, shape)(request, context)

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            with self._admit(call, context):
                return behave(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admit(call, context):
                yield from checked(behave(request, context), context)

        return handler._replace(**{shape: stream if handler.response_streaming else unary})

    @contextmanager
    def _admit(self, call: str, context: grpc.ServicerContext) -> Iterator[None]:
        try:
            kind = permit(self.caller(context), call).room
            if not self._room[kind].acquire(blocking=False):
                raise Busy(f"the coordinator is busy with other {kind} calls; try again shortly")
            try:
                with self._metrics.calls.labels(kind).track_inprogress():
                    yield
            finally:
                self._room[kind].release()
        except grpc.RpcError:
            raise  # the caller went away
        except Exception as error:
            if isinstance(error, Denied) or (isinstance(error, Busy) and call == SEARCH):
                self._record(call, context, error)
            code, cause = next(status[1:] for status in STATUSES if isinstance(error, status[0]))
            self._metrics.errors.labels(cause).inc()
            hint = [(RETRY_HINT, str(RETRY_MILLISECONDS))] * isinstance(error, Busy)
            context.set_trailing_metadata(((CAUSE, cause), *hint))
            if code is grpc.StatusCode.INTERNAL:
                log.exception("a call failed", extra={"call": call})
                context.abort(code, "the coordinator met an internal error; see its log")
            context.abort(code, str(error))

    def _record(self, call: str, context: grpc.ServicerContext, error: Exception) -> None:
        user = self._core.users.named(name := facts_of(_certificate(context))[0])
        who = user.as_actor if user else {"user": name, "user_agency": ""}
        with suppress(DiskFull):  # it is refused either way
            event = "search" if call == SEARCH else "denied"
            self._core.audit.append(event, **who, call=call, outcome="refused", cause=str(error))


def _certificate(context: grpc.ServicerContext) -> bytes:
    return cast(list[bytes], context.auth_context()["x509_pem_cert"])[0]
