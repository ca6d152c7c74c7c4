"""Prometheus metrics. No label ever holds anything about a person, a case or a user."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from sketchid.cluster.replica import State
from sketchid.coordinator.core import Core
from sketchid.coordinator.status import certificate_expiry, status

SECONDS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.25, 2.5, 5, 10, 20)


class Metrics:
    def __init__(self, core: Core) -> None:
        self.registry = CollectorRegistry()
        self.searches = self._counter("searches", "Searches answered.", "outcome")
        self.comparisons = self._counter("comparisons", "Templates compared with a probe.")
        self.enrollments = self._counter("enrollments", "Bookings answered.", "outcome")
        self.errors = self._counter("errors", "Calls that ended in an error.", "cause")
        self.search_seconds = Histogram(
            "sketchid_search_duration_seconds",
            "From a probe's arrival to its answer.",
            buckets=SECONDS,
            registry=self.registry,
        )
        self.enroll_seconds = Histogram(
            "sketchid_enroll_batch_duration_seconds",
            "From a batch's arrival to its answer.",
            buckets=SECONDS,
            registry=self.registry,
        )
        self.calls = Gauge(
            "sketchid_calls_in_progress", "Calls under way.", ["kind"], registry=self.registry
        )
        # A series that first appears with its first event would hide that event from rate().
        for outcome in "complete", "partial", "refused":
            self.searches.labels(outcome)
        for outcome in "enrolled", "updated", "unchanged", "refused":
            self.enrollments.labels(outcome)
        ProcessCollector(registry=self.registry)
        self.registry.register(ClusterCollector(core))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"sketchid_{name}_total", meaning, labels, registry=self.registry)


class ClusterCollector(Collector):
    """Reads the cluster's state at each scrape, from the same report as `sketchid status`."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def collect(self) -> Iterator[Metric]:
        core, report = self._core, status(self._core)
        backups = [datetime.fromisoformat(time).timestamp() for time in core.finished_backups[-1:]]
        yield _gauge("ready", "1 if every shard can be searched.", report.ready)
        yield _gauge("settled", "1 if every replica is in place and serving.", report.settled)
        yield _gauge("records", "Records in the shards that are being served.", report.records)
        yield _gauge(
            "reextraction_pending_records",
            "Records that await a template of the model being changed to.",
            report.records + report.withdrawn - report.reextracted if report.next_model_id else 0,
        )
        yield _gauge(
            "extraction_queue_batches",
            "Batches that await an actor.",
            core.supervisor.extraction.queued,
        )
        yield _gauge(
            "certificate_expiry_timestamp_seconds",
            "When the server's or its authority's ends.",
            certificate_expiry(core).timestamp(),
        )
        yield _gauge(
            "last_backup_timestamp_seconds", "0 if there was none.", max(backups, default=0)
        )
        for field, meaning in (
            ("last_import", "When the agency last sent a booking that was accepted."),
            ("last_change", "When it last sent one that was new or corrected."),
        ):
            times = {(feed.agency,): getattr(feed, field) for feed in report.feeds}
            seconds = {key: datetime.fromisoformat(time).timestamp() for key, time in times.items()}
            yield _gauges(f"{field}_timestamp_seconds", meaning, ["agency"], seconds)
        for name, meaning, field in (
            ("node_up", "1 if Ray sees the node.", "up"),
            ("node_mirror", "1 if it mirrors the coordinator's folder.", "mirror"),
            ("node_extractors", "Its enrollment actors that are running.", "extractors"),
            ("node_disk_free_bytes", "Free space where it keeps its stores.", "disk_free_bytes"),
            ("node_disk_size_bytes", "The size of that disk.", "disk_bytes"),
        ):
            yield _gauges(
                name,
                meaning,
                ["node"],
                {(node.name,): getattr(node, field) for node in report.nodes},
            )
        where = ["shard", "node"]
        copies = {(f"{copy.shard}/{copy.shards}", copy.node): copy for copy in report.copies}
        for name, meaning, field in (
            ("replica_records", "Records in one copy of a shard.", "records"),
            ("replica_in_sync", "1 if it has every acknowledged write.", "in_sync"),
            ("replica_lag_seconds", "Since the first write that it lacks.", "lag_seconds"),
        ):
            yield _gauges(
                name, meaning, where, {at: getattr(copy, field) for at, copy in copies.items()}
            )
        states = {
            (*at, state): copy.state == state for at, copy in copies.items() for state in State
        }
        yield _gauges("replica_state", "1 for the state that it is in.", [*where, "state"], states)
        extracted = CounterMetricFamily("sketchid_extractions", "Photos read.", labels=["node"])
        for node in report.nodes:
            extracted.add_metric([node.name], core.supervisor.extraction.extracted[node.name])
        yield extracted
        yield CounterMetricFamily(
            "sketchid_scan_passes", "Scans, which concurrent searches share.", core.gallery.passes
        )


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"sketchid_{name}", meaning, value)


def _gauges(name: str, meaning: str, labels: list[str], values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"sketchid_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric(key, value)
    return family
