"""One cluster on three test hosts, which the tests take through its life in turn."""

import json
import random
import re
import shutil
import signal
import subprocess
import sys
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import lmdb
import psutil
import pytest
import yaml

from lab.cluster import HEAD, HOSTS, Cluster
from lab.commands import SKETCHID, Daemon, eventually, signal_all
from lab.network import why_not
from lab.people import random_record
from sketchid.client import Patience, Record, Unavailable
from sketchid.coordinator.config import free_port
from sketchid.coordinator.deployment import Deployment
from sketchid.shard.keys import record_key
from sketchid.shard.tables import PICTURES, RECORDS

pytestmark = [pytest.mark.long, pytest.mark.skipif(bool(why_not()), reason=why_not())]

CASE = {"case": "1", "offense": "Test"}
DEPLOY = Path(__file__).parents[1] / "deploy"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, model):
    with Cluster(tmp_path_factory.mktemp("hosts"), model, nodes=["a", "b"]) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def gallery():
    """The tests keep this equal to what they have enrolled."""
    return {}


def enroll(cluster, cast, gallery, records):
    outcomes = cluster.client.enroll((record, cast.photos[n]) for record, n in records.items())
    assert "refused" not in {outcome.kind for outcome in outcomes}
    gallery |= records


def assert_answers(cluster, cast, gallery):
    result = cluster.client.search(cast.sketches[0], top=5000, **CASE)
    assert [(c.record, c.score) for c in result.candidates] == cast.expected(gallery, 0, top=5000)
    assert (result.coverage.complete, result.coverage.searched) == (True, len(gallery))


def assert_replicas_agree(cluster):
    assert [step.finding for step in cluster.client.check() if step.HasField("finding")] == []


def homes(report):
    return [sorted(c.node for c in report.copies if c.shard == n) for n in range(report.shards)]


def store_of(cluster, copy):
    return cluster.data(copy.node) / "shards" / copy.store


def stored(cluster, copy, file, table, record):
    """A record's longest value in one of a copy's files."""
    secret = Deployment(cluster.server.folder).secrets.records
    key = record_key(secret, record.agency, record.record_id)
    path = str(store_of(cluster, copy) / file)
    with lmdb.open(path, subdir=False, readonly=True, lock=False, max_dbs=8) as env:
        opened = env.open_db(table, create=False)
        with env.begin() as txn:
            cursor = txn.cursor(opened)
            cursor.set_range(key)
            own = takewhile(lambda item: item[0].startswith(key), cursor if cursor.key() else ())
            return max((value for _, value in own), key=len, default=None)


def version(cluster, copy, record):
    return stored(cluster, copy, RECORDS, b"versions", record)[:8]


def photo(cluster, copy, record):
    return stored(cluster, copy, PICTURES, None, record)


def held_by(cluster, copy, gallery):
    return [record for record in gallery if photo(cluster, copy, record)]


def test_one_enrollment_extracts_on_several_nodes(cluster, cast, gallery):
    rng = random.Random(0)
    enroll(cluster, cast, gallery, {random_record(rng, "x", f"B{n}"): n % 24 for n in range(200)})
    report = cluster.client.status()
    metrics = urllib.request.urlopen(report.metrics_url).read().decode().splitlines()
    counts = [float(m.split()[1]) for m in metrics if m.startswith("sketchid_extractions_total")]
    assert (len(counts), sum(counts)) == (2, 200)
    assert min(counts) >= 32
    assert homes(report) == [["a", "b"]] * 3


def test_a_new_node_takes_its_share_under_searches(cluster, cast, gallery):
    cluster.start(cluster.nodes["c"])
    with ThreadPoolExecutor() as pool:
        grown = pool.submit(cluster.await_healthy)
        while not grown.done():
            assert_answers(cluster, cast, gallery)
    assert sorted(homes(grown.result())) == [["a", "b"], ["a", "c"], ["b", "c"]]


def test_ray_needs_tls_and_the_token(cluster):
    head = f"{cluster.network.addresses[HEAD]}:6379"
    script = f"""
import os, pathlib, sys
from sketchid.cluster.membership import ClusterKey
ClusterKey.load(pathlib.Path("cluster.key")).admit(pathlib.Path("visitor"))
os.environ.update(setting.split("=") for setting in sys.argv[1:])
os.environ["RAY_nums_py_gcs_reconnect_retry"] = "1"
from ray._raylet import GcsClient
GcsClient("{head}").internal_kv_get(b"key", timeout=3)
"""
    for settings, admitted in ([], True), (["RAY_AUTH_TOKEN=x"], False), (["RAY_USE_TLS=0"], False):
        command = [*cluster.network.on("b"), sys.executable, "-c", script, *settings]
        done = subprocess.run(command, cwd=cluster.folder, capture_output=True, timeout=120)
        assert (done.returncode == 0) == admitted, done.stderr


def test_every_query_runs_against_a_real_prometheus(cluster, cast, gallery, tmp_path):
    if not shutil.which("prometheus"):
        pytest.skip("prometheus is not installed")
    config = (DEPLOY / "prometheus/prometheus.yml").read_text().replace("15s", "1s")
    metrics_port, port = Deployment(cluster.server.folder).config.metrics_port, free_port()
    (tmp_path / "prometheus.yml").write_text(config.replace("7444", str(metrics_port)))
    shutil.copy(DEPLOY / "prometheus/alerts.yml", tmp_path)
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command += [f"--web.listen-address=127.0.0.1:{port}"]
    prometheus = Daemon([*cluster.network.on(HEAD), *command], tmp_path / "prometheus.log")
    cluster.network.expose(HEAD, port)

    def query(expression):
        url = f"http://127.0.0.1:{port}/api/v1/query?query={urllib.parse.quote(expression)}"
        return json.load(urllib.request.urlopen(url))["data"]["result"]

    prometheus.start()
    try:
        eventually(lambda: "ready to receive" in prometheus.log.read_text(), 30)
        cluster.client.backup(tmp_path / "backup.zip")
        eventually(lambda: query("count_over_time(sketchid_records[1m]) > 1"), 30)
        assert_answers(cluster, cast, gallery)
        assert eventually(lambda: query("rate(sketchid_comparisons_total[1m]) > 0"), 10)
        for panel in json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]:
            for target in panel["targets"]:
                assert query(target["expr"].replace("$__rate_interval", "1m")), target
        for rule in yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0][
            "rules"
        ]:
            # With its comparisons made to give 0 or 1, an alert has a value unless a name is wrong.
            assert query(re.sub(r" (==|<|>) ", r" \1 bool ", rule["expr"])), rule
            assert not query(rule["expr"]), rule
    finally:
        prometheus.stop()


def test_a_replica_that_was_away_never_serves_what_was_deleted_or_corrected(cluster, cast, gallery):
    away, twin = (
        c
        for c in cluster.client.status().copies
        if homes(cluster.client.status())[c.shard] == ["b", "c"]
    )
    deleted, corrected, *_ = held_by(cluster, away, gallery)
    cluster.kill(cluster.nodes["b"])
    receipt = cluster.client.records.expunge(deleted.record_id, agency="x", order="1")
    assert cluster.client.records.receipt(receipt.receipt_id).pending_nodes == ["b"]
    del gallery[deleted]
    enroll(cluster, cast, gallery, {replace(corrected, name="Corrected"): gallery.pop(corrected)})
    cluster.kill(cluster.nodes["c"])
    cluster.start(cluster.nodes["b"])
    eventually(
        lambda: any(
            c.store == away.store and c.state == "behind" for c in cluster.client.status().copies
        )
    )
    partial = cluster.client.search(cast.sketches[0], top=5000, allow_partial=True, **CASE)
    assert not partial.coverage.complete
    assert not {deleted, corrected} & {each.record for each in partial.candidates}
    assert "start node c" in str(cluster.client.status().problems)
    cluster.start(cluster.nodes["c"])
    cluster.await_healthy()
    assert photo(cluster, away, deleted) is None
    assert "confirmed by every replica" in cluster.server.run("receipt", receipt.receipt_id).stdout
    psutil.Process(
        next(c.pid for c in cluster.client.status().copies if c.store == twin.store)
    ).kill()
    assert_answers(cluster, cast, gallery)


def test_a_write_that_reached_one_replica_does_not_split_them_for_good(cluster, cast, gallery):
    first, second = cluster.await_healthy().copies[:2]
    record = held_by(cluster, first, gallery)[0]
    corrected, before = (
        replace(record, name="Half written"),
        version(cluster, first, record),
    )
    stopped = [psutil.Process(second.pid)]
    signal_all(stopped, signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        booking = corrected, cast.photos[gallery[record]]
        write = pool.submit(
            list, cluster.client.enroll([booking], patience=Patience(0), resend=True)
        )
        eventually(lambda: version(cluster, first, record) != before, 4)
        cluster.kill(cluster.server)
        signal_all(stopped, signal.SIGKILL)
        assert isinstance(write.exception(), Unavailable)
    assert version(cluster, second, record) == before
    cluster.start(cluster.server)
    cluster.await_healthy()
    assert_replicas_agree(cluster)
    gallery[corrected] = gallery.pop(record)
    assert_answers(cluster, cast, gallery)


def test_a_disk_put_back_from_an_old_image_is_rebuilt(cluster, cast, gallery, tmp_path):
    old = {copy.store for copy in cluster.client.status().copies if copy.node == "c"}
    shutil.copytree(cluster.data("c") / "shards", tmp_path / "image")
    placement = (cluster.server.folder / "placement.json").read_text()
    enroll(cluster, cast, gallery, {Record("x", f"N{n}"): n for n in range(20)})
    eventually(lambda: (cluster.server.folder / "placement.json").read_text() != placement, 10)
    cluster.kill(cluster.nodes["c"])
    shutil.copytree(tmp_path / "image", cluster.data("c") / "shards", dirs_exist_ok=True)
    cluster.start(cluster.nodes["c"])
    eventually(lambda: not old & {copy.store for copy in cluster.client.status().copies})
    cluster.await_healthy()
    assert_replicas_agree(cluster)
    assert_answers(cluster, cast, gallery)


def test_a_replica_that_was_away_for_a_change_of_model_catches_up(
    cluster, cast, gallery, twin_model, other_cast, other_model
):
    cluster.kill(cluster.nodes["c"])
    cluster.server.run("retrain", "--model", other_model)
    assert_answers(cluster, other_cast, gallery)
    cluster.start(cluster.nodes["c"])
    cluster.await_healthy()
    assert_replicas_agree(cluster)
    assert (cluster.data("c") / "mirror" / f"{other_cast.model_id}.model").exists()
    # And again, with the loss of a node on the way.
    twin = cluster.client.retrain(twin_model)
    eventually(lambda: (report := cluster.client.status()).reextracted or report.model_id == twin)
    cluster.kill(cluster.nodes["b"])
    eventually(lambda: cluster.client.status().model_id == twin)
    assert_answers(cluster, cast, gallery)
    cluster.start(cluster.nodes["b"])
    cluster.await_healthy()
    assert_replicas_agree(cluster)


def test_check_repairs_a_damaged_photo_from_the_twin(cluster, gallery):
    copy = cluster.client.status().copies[0]
    sealed = photo(cluster, copy, held_by(cluster, copy, gallery)[0])
    with (store_of(cluster, copy) / PICTURES).open("r+b") as file:
        file.seek(file.read().index(sealed) + 100)
        file.write(b"rot")
    assert (
        f"repaired: shard 0 on node {copy.node}: a record was damaged"
        in cluster.server.run("check").stdout
    )
    assert_replicas_agree(cluster)


def test_a_lost_head_is_rebuilt_from_a_mirror(cluster, cast, gallery):
    search_id = cluster.client.search(cast.sketches[0], **CASE).search_id
    cluster.kill(cluster.server, cluster.nodes[HEAD])
    shutil.rmtree((cluster.data(HEAD) / "ray").resolve())
    shutil.rmtree(cluster.data(HEAD))
    shutil.rmtree(cluster.server.folder)
    shutil.copytree(cluster.data("b") / "mirror", cluster.server.folder)
    cluster.start(cluster.server, cluster.nodes[HEAD])
    cluster.await_healthy()
    searches = [item.search for item in cluster.client.cases.open(CASE["case"], export=True)]
    assert (searches[-1].response.search_id, searches[-1].request.image) == (
        search_id,
        cast.sketches[0],
    )
    assert all(each.request.image for each in searches[1:])  # some from while that node was away
    assert not cluster.client.audit.verify().fault
    assert_answers(cluster, cast, gallery)


def test_a_backup_is_restored_onto_the_nodes(cluster, cast, gallery, tmp_path):
    cluster.client.backup(tmp_path / "backup.zip")
    cluster.kill(cluster.server)
    restore = ["restore", tmp_path / "backup.zip", cluster.server.folder, "--shards", "2"]
    subprocess.run([*cluster.network.on(HEAD), *SKETCHID, *restore], check=True)
    cluster.start(cluster.server)
    assert [len(home) for home in homes(cluster.await_healthy())] == [2, 2]
    assert_answers(cluster, cast, gallery)


def test_a_drained_node_is_emptied_under_searches(cluster, cast, gallery):
    with ThreadPoolExecutor() as pool:
        drained = pool.submit(cluster.server.run, "cluster", "drain", "b")
        while not drained.done():
            assert_answers(cluster, cast, gallery)
    assert "draining" in drained.result().stdout
    assert homes(cluster.client.status()) == [["a", "c"]] * 2
    assert eventually(lambda: not list((cluster.data("b") / "shards").iterdir()), 10)
    cluster.kill(cluster.nodes["b"])
    assert_answers(cluster, cast, gallery)


def test_no_host_has_tried_an_outside_address(cluster):
    assert [cluster.network.unroutable(host) for host in HOSTS] == [0, 0, 0]
