"""What surrounds every call: who is calling, whether there is room, and how errors are told."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import grpc

from sketchid.cluster.errors import ClusterError, Unavailable
from sketchid.coordinator.config import Config
from sketchid.coordinator.errors import Busy, DeploymentError, NotFound
from sketchid.coordinator.metrics import Metrics
from sketchid.face.errors import ModelError
from sketchid.proto import CAUSE, RETRY_HINT
from sketchid.records.errors import RecordError
from sketchid.shard.errors import DiskFull, StoreError

RETRY_MILLISECONDS = 500
# Each error's status, and its cause in the metrics. The first that fits is used.
STATUSES: list[tuple[type[Exception], grpc.StatusCode, str]] = [
    (RecordError, grpc.StatusCode.INVALID_ARGUMENT, "bad_request"),
    (ModelError, grpc.StatusCode.INVALID_ARGUMENT, "bad_request"),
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


class Calls:
    """Each kind of call has its own room, so that bulk enrollment cannot crowd out searches."""

    def __init__(self, config: Config, metrics: Metrics) -> None:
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

    @contextmanager
    def admit(self, kind: str, context: grpc.ServicerContext) -> Iterator[str]:
        """Yields the caller's name, from the certificate that TLS has checked."""
        try:
            if not self._room[kind].acquire(blocking=False):
                raise Busy(f"the coordinator is busy with other {kind} calls; try again shortly")
            try:
                with self._metrics.calls.labels(kind).track_inprogress():
                    [name] = cast(list[bytes], context.auth_context()["x509_common_name"])
                    yield name.decode()
            finally:
                self._room[kind].release()
        except grpc.RpcError:
            raise  # the caller went away
        except Exception as error:
            code, cause = next(status[1:] for status in STATUSES if isinstance(error, status[0]))
            self._metrics.errors.labels(cause).inc()
            hint = [(RETRY_HINT, str(RETRY_MILLISECONDS))] * isinstance(error, Busy)
            context.set_trailing_metadata(((CAUSE, cause), *hint))
            if code is grpc.StatusCode.INTERNAL:
                log.exception("a call failed", extra={"kind": kind})
                context.abort(code, "the coordinator met an internal error; see its log")
            context.abort(code, str(error))
