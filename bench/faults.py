"""Inject faults into a three-host cluster under load, and count the guarantees that break.

Needs root, iproute2 and nftables. The seed fixes the faults and the requests, but not their timing.
"""

import argparse
import json
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lab.cluster import HEAD, HOSTS, Cluster
from lab.commands import Daemon, eventually, signal_all, titled
from lab.network import why_not
from lab.people import Cast, train_small_model
from lab.workload import Workload

WORKERS = [host for host in HOSTS if host != HEAD]
KINDS = [
    "kill_node",
    "wipe_disk",
    "kill_shard",
    "partition",
    "kill_coordinator",
    "stop_shard",
    "kill_enroller",
    "stop_node",
    "kill_head",
    "stop_enroller",
    "stop_coordinator",
    "resize",
]
NODE_LOSSES = {"kill_node", "wipe_disk", "partition", "stop_node"}
# Runs `serve` with a catch-up that does nothing, to show that this test can fail.
BROKEN_SERVE = """
import sys, pathlib, sketchid.coordinator.deployment as deployment
deployment.Deployment(pathlib.Path(sys.argv[-1])).admit_to_cluster()
import sketchid.cluster.keeper, sketchid.console.main
sketchid.cluster.keeper.catch_up = lambda *_: None
sketchid.console.main.main()
"""


@contextmanager
def killed(cluster: Cluster, *daemons: Daemon) -> Iterator[None]:
    cluster.kill(*daemons)
    yield
    cluster.start(*daemons)


def inject(kind: str, cluster: Cluster, rng: random.Random, undo: ExitStack) -> None:
    worker = rng.choice(WORKERS)
    everything = [process for node in cluster.nodes.values() for process in node.family()]
    verb, _, target = kind.partition("_")
    if kind == "resize":
        shards = rng.randint(2, 4)
        eventually(lambda: cluster.client.resize(shards))
    elif kind == "partition":
        cluster.network.cut_off(worker)
        undo.callback(cluster.network.reconnect, worker)
    elif kind == "kill_head":
        undo.enter_context(killed(cluster, cluster.nodes[HEAD]))
    elif kind == "kill_coordinator":
        undo.enter_context(killed(cluster, cluster.server))
    elif kind in ("kill_node", "wipe_disk"):
        undo.enter_context(killed(cluster, cluster.nodes[worker]))
        if kind == "wipe_disk":
            shutil.rmtree((cluster.data(worker) / "ray").resolve(), ignore_errors=True)
            shutil.rmtree(cluster.data(worker))
    else:
        if target in ("shard", "enroller"):
            title = "ray::ShardActor" if target == "shard" else "ray::EnrollmentActor"
            victims = [rng.choice(titled(everything, title))]
        else:
            victims = (cluster.nodes[worker] if target == "node" else cluster.server).family()
        signal_all(victims, signal.SIGKILL if verb == "kill" else signal.SIGSTOP)
        undo.callback(signal_all, victims, signal.SIGCONT)


def run(folder: Path, faults: int, seed: int, break_catch_up: bool = False) -> dict[str, Any]:
    model = train_small_model(folder)
    rng, cluster = random.Random(seed), Cluster(folder, model)
    if break_catch_up:
        cluster.server.command[-4:-2] = ["-c", BROKEN_SERVE]
    kinds = (KINDS * faults)[:faults]
    rng.shuffle(kinds)
    failovers = [0.0]
    with cluster:
        with Workload(cluster.client, Cast(model), seed) as load:
            eventually(lambda: load.counts["writes"] > 100)
            for number, kind in enumerate(kinds, 1):
                # Half of the faults strike while the cluster is still mending the last one.
                calm = kind == "wipe_disk" or rng.random() < 0.5
                seconds = strike(kind, calm, cluster, load, random.Random(rng.random()))
                failovers += [seconds] * (calm and kind in NODE_LOSSES)
                found = load.history.violations.total()
                print(f"{number} {kind} {seconds:.2f} s, {found} violations", file=sys.stderr)
        cluster.await_healthy()
        eventually(load.search)
        differences = sum(step.HasField("finding") for step in cluster.client.check())
        violations = dict(load.history.violations) | {"replica_differences": differences}
        return {
            "faults": faults,
            "violations": sum(violations.values()),
            "failover_seconds": round(max(failovers), 2),
            "failovers_timed": len(failovers) - 1,
            "violations_by_kind": violations,
            "faults_by_kind": Counter(kinds),
            "requests": load.counts,
            "audit_fault": cluster.client.audit.verify().fault,
            "outside_addresses_tried": sum(map(cluster.network.unroutable, HOSTS)),
        }


def strike(kind: str, calm: bool, cluster: Cluster, load: Workload, rng: random.Random) -> float:
    """Inject one fault and undo it. For a lost worker, return the time to a complete answer."""
    if calm:
        cluster.await_healthy()
    else:
        eventually(lambda: cluster.client.status().ready, 240)
    with ExitStack() as undo:
        with ExitStack() as pause:
            if kind == "wipe_disk":  # no write may evict the twin between the look and the wipe
                pause.enter_context(load.writing)
                cluster.await_healthy()
            start = time.monotonic()
            inject(kind, cluster, rng, undo)
        if calm and kind in NODE_LOSSES:
            eventually(load.search)
        seconds = time.monotonic() - start
        time.sleep(rng.choice([0.5, 2, 6, 12]))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--break-catch-up", action="store_true", help="show that it can fail")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if reason := why_not():
        sys.exit(f"cannot run: {reason}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        report = run(folder, options.faults, options.seed, options.break_catch_up)
    print(json.dumps(report, indent=None if options.json else 2))
    sys.exit(bool(report["violations"]))


if __name__ == "__main__":
    main()
