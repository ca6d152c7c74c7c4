"""Faults on one machine: the gallery and its history come through each of them."""

import json
import random
import shutil
import signal
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from lab.commands import Served, eventually, signal_all, sketchid, survivors, titled
from lab.people import random_record
from sketchid.client import Patience, Record, Refused, Unavailable
from sketchid.coordinator.archive import Archive
from sketchid.coordinator.deployment import Deployment
from sketchid.coordinator.journal import Journal
from sketchid.shard.keys import record_key

pytestmark = pytest.mark.long

CASE = {"case": "1", "offense": "Test"}


@pytest.fixture(scope="module")
def gallery(server, cast):
    """The tests keep this equal to what they have enrolled."""
    rng = random.Random(0)
    gallery = {random_record(rng, "east", f"B{n}"): n % len(cast.photos) for n in range(40)}
    list(server.client.enroll((record, cast.photos[n]) for record, n in gallery.items()))
    return gallery


def assert_answers(server, cast, gallery):
    result = server.client.search(cast.sketches[0], top=5000, **CASE)
    assert [(each.record, each.score) for each in result.candidates] == cast.expected(
        gallery, 0, top=5000
    )
    assert (result.coverage.complete, result.coverage.searched) == (True, len(gallery))


def test_kill_9_loses_nothing_acknowledged_and_leaves_no_process(server, cast, gallery):
    family = server.family()
    sent = {Record("west", f"K{n}"): n % len(cast.photos) for n in range(200)}
    bookings = [(record, cast.photos[n]) for record, n in sent.items()]
    acknowledged = 0
    with pytest.raises(Unavailable):
        for acknowledged, _ in enumerate(server.client.enroll(bookings, patience=Patience(0)), 1):
            if acknowledged == 20:
                server.process.kill()
    assert eventually(lambda: not survivors(family), 5)
    server.start()
    server.await_settled()
    kinds = [outcome.kind for outcome in server.client.enroll(bookings)]
    assert kinds[:acknowledged] == ["unchanged"] * acknowledged
    gallery |= sent
    assert_answers(server, cast, gallery)


def test_a_hung_shard_is_never_a_silent_gap(server, cast, gallery, tmp_path):
    copy = server.client.status().copies[0]
    (tmp_path / "s.jpg").write_bytes(cast.sketches[0])
    hung = psutil.Process(copy.pid)
    hung.suspend()
    with ThreadPoolExecutor() as pool:
        strict = pool.submit(server.client.search, cast.sketches[0], **CASE)
        coverage = server.client.search(cast.sketches[0], allow_partial=True, **CASE).coverage
        assert (coverage.complete, coverage.searched) == (False, len(gallery) - copy.records)
        table = server.run(
            "search", tmp_path / "s.jpg", "--case", 1, "--offense", "x", "--allow-partial"
        )
        assert "PARTIAL RESULT" in table.stdout
        assert (server.folder / "audit.jsonl").read_text().count('"outcome":"partial"') == 2
        with pytest.raises(Unavailable, match="1 of the gallery's 3 shards"):
            strict.result()
    assert eventually(lambda: not survivors([hung]), 30)
    assert_answers(server, cast, gallery)


def test_dead_actors_are_replaced_in_the_middle_of_an_enrollment(server, cast, gallery):
    sent = {Record("west", f"A{n}"): n % len(cast.photos) for n in range(100)}
    for number, outcome in enumerate(
        server.client.enroll((r, cast.photos[n]) for r, n in sent.items())
    ):
        assert outcome.kind != "refused"
        if not number:
            victims = titled(server.family(), "ray::EnrollmentActor")
            signal_all(victims + titled(server.family(), "ray::ShardActor")[:1], signal.SIGKILL)
    gallery |= sent
    assert_answers(server, cast, gallery)


def test_the_shard_count_changes_under_searches_that_give_the_same_answer(server, cast, gallery):
    old = {copy.store for copy in server.client.status().copies}
    server.client.resize(shards=2)
    while not server.client.status().settled:
        assert_answers(server, cast, gallery)
    assert_answers(server, cast, gallery)
    assert server.client.status().shards == 2
    assert eventually(
        lambda: not old & {path.name for path in (server.folder / "shards").iterdir()}, 10
    )
    assert "0 repaired, 0 left" in server.run("check").stdout


def test_a_backup_is_one_moment_though_writes_go_on(server, cast, gallery, tmp_path):
    """Writes are acknowledged one by one, so any moment holds a prefix of them."""
    records, done = [], threading.Event()

    def write():
        while not done.is_set():
            records.append(Record("live", f"L{len(records)}"))
            list(server.client.enroll([(records[-1], cast.photos[0])]))

    with ThreadPoolExecutor() as pool:
        pool.submit(write)
        eventually(lambda: len(records) > 3, 20)
        count = server.client.backup(tmp_path / "b.zip", lambda _: done.wait(0.02))
        done.set()
    saved = [c.record for page in Archive(tmp_path / "b.zip").pages() for c in page]
    assert count < len(gallery) + len(records)
    assert set(saved) == {*gallery, *records[: count - len(gallery)]}
    gallery |= dict.fromkeys(records, 0)


def test_sigterm_lets_an_enrollment_finish_and_an_order_cut_short_is_carried_out(
    server, cast, gallery
):
    sent = {Record("west", f"T{n}"): n % len(cast.photos) for n in range(100)}
    outcomes = server.client.enroll((record, cast.photos[n]) for record, n in sent.items())
    next(outcomes)
    server.process.terminate()
    assert [outcome.kind for outcome in outcomes] == ["enrolled"] * 99
    assert server.process.wait(30) == 0
    # As if it had been killed between the ledger and the shard.
    deployment = Deployment(server.folder)
    key = record_key(deployment.secrets.records, "west", "T0")
    ledger = Journal(deployment.ledger_file, deployment.secrets.signer, lambda _: None)
    ledger.append("expunge", keys=[key.hex()], order="CR-0")
    gallery |= sent
    del gallery[Record("west", "T0")]
    server.start()
    assert eventually(lambda: server.await_settled().records == len(gallery), 10)
    assert_answers(server, cast, gallery)


def test_a_restore_never_rolls_back_the_audit_or_an_expungement(server, cast, gallery, tmp_path):
    backup, expunged = tmp_path / "b.zip", next(iter(gallery))
    server.run("backup", "--out", backup)
    receipt = server.run("expunge", expunged.record_id, "--agency", "east", "--order", "CR-1")
    assert "beyond reach" in receipt.stdout
    del gallery[expunged]
    assert_answers(server, cast, gallery)
    with pytest.raises(Refused, match="no such record"):
        server.client.records.expunge("never-enrolled", agency="east", order="CR-2")
    list(server.client.enroll([(Record("east", "later"), cast.photos[0])]))
    assert "is being served" in sketchid("restore", backup, server.folder, check=False).stderr
    assert server.stop() == 0
    history = (server.folder / "audit.jsonl").read_bytes()

    elsewhere = tmp_path / "elsewhere"
    assert "--history" in sketchid("restore", backup, elsewhere, check=False).stderr
    assert not elsewhere.exists()
    sketchid("restore", backup, elsewhere, "--history", server.folder, "--shards", 1)
    with Served(elsewhere) as moved:
        assert moved.client.status().shards == 1
        assert_answers(moved, cast, gallery)
    assert (elsewhere / "audit.jsonl").read_bytes().startswith(history)

    shutil.rmtree(server.folder / "shards")
    assert "1 stay expunged" in sketchid("restore", backup, server.folder).stdout
    server.start()
    server.await_settled()
    assert_answers(server, cast, gallery)
    assert (server.folder / "audit.jsonl").read_bytes().startswith(history)
    assert not server.client.audit.verify().fault
    [outcome] = server.client.enroll([(replace(expunged, name="Again"), cast.photos[0])])
    assert "expunged" in outcome.cause


def test_a_damaged_backup_is_refused(server, tmp_path):
    server.client.backup(tmp_path / "good.zip")
    with (
        zipfile.ZipFile(tmp_path / "good.zip") as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, b"" if name == "records/0" else good.read(name))
    assert (
        "damaged" in sketchid("restore", tmp_path / "bad.zip", tmp_path / "new", check=False).stderr
    )


def test_a_lost_only_store_is_not_served_as_empty(server, cast, gallery):
    """Last, since it destroys a shard."""
    shutil.rmtree(server.folder / "shards" / server.client.status().copies[0].store)
    assert eventually(lambda: "is missing" in str(server.client.status().problems), 60)
    done = server.run("status", "--json", check=False)
    assert done.returncode == 1
    assert "restore a backup" in json.loads(done.stdout)["problems"][0]
    assert not server.client.search(cast.sketches[0], allow_partial=True, **CASE).coverage.complete
