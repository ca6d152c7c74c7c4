"""Serve a deployment until a signal says to stop."""

import gc
import logging
import signal
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import disable_created_metrics, start_http_server

from sketchid.cluster.duty import Duties
from sketchid.coordinator import services
from sketchid.coordinator.calls import Calls
from sketchid.coordinator.config import host_port
from sketchid.coordinator.core import Core, running
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.enroll import Enroller
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.expunge import Expunger
from sketchid.coordinator.metrics import Metrics
from sketchid.coordinator.retention import Retention
from sketchid.coordinator.search_terms import Allowance
from sketchid.coordinator.status import status
from sketchid.proto import CHANNEL_OPTIONS
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc

DRAIN_SECONDS = 20
# Threads beyond the admitted calls, so that those who are turned away hear it at once.
SPARE_THREADS = 32
Health = health_pb2.HealthCheckResponse

log = logging.getLogger(__name__)


def serve(deployment: Deployment) -> None:
    config = deployment.config
    with deployment.claimed():
        _check_port(deployment, "port", config.listen, config.port)
        _check_port(deployment, "metrics_port", config.metrics_listen, config.metrics_port)
        with running(deployment) as core:
            stop = threading.Event()
            for number in signal.SIGTERM, signal.SIGINT:  # after Ray, which sets its own
                signal.signal(number, lambda *_: stop.set())
            gc.freeze()  # or each full collection would stall a search to walk the libraries
            with _listening(core) as checker:
                log.info("listening", extra={"address": host_port(config.listen, config.port)})
                _report_health(core, checker, stop)
                log.info("draining")
    log.info("stopped")


def _report_health(core: Core, checker: health.HealthServicer, stop: threading.Event) -> None:
    was_ready = False
    while not stop.wait(0.2):
        report = status(core)
        checker.set("", Health.SERVING if report.ready else Health.NOT_SERVING)
        if report.ready != was_ready:
            log.info("ready" if report.ready else "not ready", extra={"records": report.records})
        was_ready = report.ready


@contextmanager
def _listening(core: Core) -> Iterator[health.HealthServicer]:
    config, secrets = core.deployment.config, core.deployment.secrets
    disable_created_metrics()  # type: ignore[no-untyped-call]
    metrics, expunger, checker = Metrics(core), Expunger(core), health.HealthServicer()
    calls = Calls(core, metrics)
    threads = sum(calls.limits.values()) + SPARE_THREADS
    server = grpc.server(
        ThreadPoolExecutor(threads),
        interceptors=[calls],
        options=[*CHANNEL_OPTIONS, ("grpc.so_reuseport", 0)],
        maximum_concurrent_rpcs=8 * threads,
    )
    parts = core, calls, metrics, Allowance(core.audit), Enroller(core), expunger
    for name in pb.DESCRIPTOR.services_by_name:
        getattr(rpc, f"add_{name}Servicer_to_server")(getattr(services, name)(*parts), server)
    checker.set("", Health.NOT_SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    names = [service.full_name for service in pb.DESCRIPTOR.services_by_name.values()]
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    credentials = grpc.ssl_server_credentials(
        [(secrets.server.key.encode(), secrets.server.certificate.encode())],
        secrets.authority.certificate.encode(),
        require_client_auth=True,
    )
    server.add_secure_port(host_port(config.listen, config.port), credentials)
    exporter, _ = start_http_server(config.metrics_port, config.metrics_listen, metrics.registry)
    duties = Duties()
    duties.start(expunger.finish, pause=1)
    duties.start(Retention(core).step, pause=1)
    duties.start(core.model_change.step, pause=1)
    server.start()
    try:
        yield checker
    finally:
        checker.enter_graceful_shutdown()
        duties.stopping.set()
        server.stop(DRAIN_SECONDS).wait()
        exporter.shutdown()


def _check_port(deployment: Deployment, setting: str, host: str, port: int) -> None:
    """Before Ray is started, so that the answer is quick."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise DeploymentError(
            f"cannot listen on {host_port(host, port)} ({error}); stop what uses it, or change"
            f" {setting} in {deployment.config_file}"
        ) from None
