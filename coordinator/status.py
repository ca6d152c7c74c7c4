"""The state of the cluster, and for each thing that is wrong, what to do."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from operator import attrgetter

from sketchid.cluster.balance import is_settled
from sketchid.cluster.replica import Replica, State
from sketchid.coordinator.config import host_port
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.users import EXPIRY_WARNING, Role, User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard.errors import DiskFull

SILENT_SECONDS = 4
LOW_DISK_SHARE = 0.1


def status(core: Core, user: User | None = None) -> pb.StatusResponse:
    config, placement = core.deployment.config, core.replicas.placement
    extractors, mirrors = core.supervisor.extraction.ready, core.mirror.nodes
    with core.replicas.changing:
        serving = [
            [each for each in twins if each.silence < SILENT_SECONDS]
            for twins in core.replicas.serving()
        ]
        pulses = [
            max((each.pulse for each in twins), key=attrgetter("records"))
            for twins in serving
            if twins
        ]
        report = pb.StatusResponse(
            ready=all(serving) and bool(extractors),
            settled=is_settled(core.replicas),
            records=sum(pulse.records - pulse.withdrawn for pulse in pulses),
            withdrawn=sum(pulse.withdrawn for pulse in pulses),
            feeds=[pb.Feed(**feed) for feed in core.feeds.all()],
            model_id=placement.model,
            next_model_id=placement.next_model,
            unreadable=core.model_change.unreadable,
            reextracted=sum(
                min(each.pulse.indexed.get(placement.next_model, 0) for each in twins)
                for twins in serving
                if twins
            ),
            metrics_url=f"http://{host_port(config.metrics_listen, config.metrics_port)}/metrics",
            shards=placement.shards,
            replicas=placement.replicas,
            copies=sorted(map(_copy, core.replicas.all), key=lambda c: (c.shards, c.shard, c.node)),
        )
    for name, member in sorted(core.supervisor.members.items()):
        node = member.node
        # One that is down and has nothing left is no longer part of the cluster.
        if node or any(copy.node == name for copy in report.copies):
            report.nodes.add(
                name=name,
                address=node.address if node else "",
                up=bool(node),
                draining=name in placement.draining,
                mirror=name in mirrors,
                extractors=extractors[name],
                disk_free_bytes=member.disk[0],
                disk_bytes=member.disk[1],
            )
    report.problems.extend([*_shard_problems(core, serving), *_node_problems(report)])
    if user and user.role is Role.ADMIN and not user.agency:  # these name records
        report.problems.extend(core.model_change.problems())
    report.problems.extend(_rule_problems(core, user))
    return report


def certificate_expiry(core: Core) -> datetime:
    secrets = core.deployment.secrets
    return min(each.parsed.not_valid_after_utc for each in (secrets.authority, secrets.server))


def _rule_problems(core: Core, user: User | None) -> Iterator[str]:
    soon = datetime.now(UTC) + EXPIRY_WARNING
    if (expiry := certificate_expiry(core)) < soon:
        yield f"the server's certificates expire on {expiry:%Y-%m-%d}; run `sketchid renew`"
    if user and user.expires < soon.isoformat():
        yield f"this profile expires on {user.expires[:10]}; run `sketchid user renew`"
    try:
        core.policy.current()
    except (DeploymentError, DiskFull) as error:
        yield f"nothing can be searched or enrolled: {error}"


def _copy(replica: Replica) -> pb.CopyStatus:
    copy, since = replica.copy, replica.behind_since
    return pb.CopyStatus(
        shard=copy.shard,
        shards=copy.shards,
        node=copy.node,
        state=replica.state,
        in_sync=copy.in_sync,
        records=replica.pulse.records,
        lag_seconds=time.time() - since if since else 0,
        store=copy.name,
        pid=0 if replica.state is State.DOWN else replica.pulse.pid,
    )


def _shard_problems(core: Core, serving: list[list[Replica]]) -> Iterator[str]:
    for shard in (shard for shard, twins in enumerate(serving) if not twins):
        in_sync = [
            each for each in core.replicas.of_shard(shard, len(serving)) if each.copy.in_sync
        ]
        nodes = [each.copy.node for each in in_sync]
        if not nodes:
            remedy = "start a node with `sketchid node`"
        elif not any(map(core.supervisor.is_up, nodes)):
            remedy = f"start node {' or '.join(nodes)}; if its disk is lost, restore a backup"
        else:
            remedy = "wait while it starts; if its store is lost, restore a backup"
        yield f"shard {shard} cannot be searched; {remedy}"
    for replica in core.replicas.all:
        copy = replica.copy
        if replica.problem and core.supervisor.is_up(copy.node):
            yield f"shard {copy.shard} on node {copy.node} is being retried: {replica.problem}"


def _node_problems(report: pb.StatusResponse) -> Iterator[str]:
    for node in report.nodes:
        if not node.up:
            yield f"node {node.name} is down; start it, or run `sketchid cluster drain {node.name}`"
        elif node.disk_free_bytes < LOW_DISK_SHARE * node.disk_bytes:
            yield f"node {node.name} has under 10% of its disk free; free some, or add a node"
    if not any(node.extractors for node in report.nodes):
        yield "no enrollment actor is running; wait while they start, then see the log"
    if len(report.nodes) > 1 and not any(node.mirror for node in report.nodes):
        yield "no other node has a current mirror of the coordinator's folder; bring one back"
