import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from datetime import date

import lmdb
import pytest
from stores import MODEL, SPEC, entry, found, open_shard

from sketchid.records.codes import Sex
from sketchid.records.filters import Filter
from sketchid.records.record import Record
from sketchid.shard import rows, tables
from sketchid.shard.errors import DiskFull, StoreError, StoreLost
from sketchid.shard.keys import person_key
from sketchid.shard.ranking import Query

ANA = Record("county", "booking-77", "SID4242", "Ana Example", date(1980, 3, 25), Sex.FEMALE)


@pytest.fixture
def shard(tmp_path):
    shard = open_shard(tmp_path)
    yield shard
    shard.store.close()


def write(shard, *entries):
    shard.write(entries)


def test_a_retried_write_is_not_listed_twice(shard):
    other = Record("county", "other")
    write(shard, entry(ANA, 1), entry(other, 2))
    write(shard, entry(ANA, 1), entry(ANA, 3))
    assert found(shard, top=2) == [ANA, other]


def test_an_agency_in_another_letter_case_is_the_same_agency(shard):
    retyped = replace(ANA, agency="COUNTY")
    write(shard, entry(ANA, 1), entry(retyped, 2))
    assert found(shard) == [retyped]


def test_an_old_copy_never_overwrites_a_newer_one(shard):
    write(shard, entry(ANA, 1), entry(ANA, 5), entry(replace(ANA, name="Stale"), 3))
    assert found(shard) == [ANA]
    write(shard, entry(ANA, 6, None), entry(ANA, 5))
    assert found(shard) == []


def test_a_correction_moves_the_record_between_buckets(shard):
    corrected = replace(ANA, sex=Sex.MALE, person_id="SID1")
    write(shard, entry(ANA, 1), entry(corrected, 2))
    assert (found(shard, Filter(Sex.FEMALE)), found(shard, Filter(Sex.MALE))) == ([], [corrected])
    with shard.store.read() as reader:
        for person, bookings in ("SID4242", []), ("SID1", [corrected]):
            others = reader.bookings({person_key(SPEC.secret, person): b"another"})
            assert [rows.card_in(each).record for each in others.values()] == bookings


def test_ids_do_not_shift_after_a_removal(shard):
    records = [Record("county", str(number)) for number in range(5)]
    write(shard, *(entry(records[n], 1, bytes([n] * 16)) for n in range(4)))
    write(shard, entry(records[1], 2, None), entry(records[4], 3, bytes([4] * 16)))
    assert found(shard, probe=b"\1" * 32) == [records[n] for n in (4, 3, 2, 0)]


def with_templates(made, **templates):
    return replace(made, content=replace(made.content, templates=templates))


def test_a_store_refuses_another_models_templates_and_probes(tmp_path):
    shard = open_shard(tmp_path)
    with pytest.raises(StoreError, match="model-1, not other"):
        write(shard, with_templates(entry(ANA, 1), other=bytes(16)))
    with pytest.raises(StoreError, match="lacks templates of model other"):
        found(shard, model="other")
    with pytest.raises(StoreError, match="16 bytes"):
        write(shard, entry(ANA, 1, bytes(4)))
    write(shard, entry(ANA, 1))
    shard.store.close()
    shard = open_shard(tmp_path, models=["other"])
    with pytest.raises(StoreError, match="lacks templates of model other"):
        found(shard, model="other")
    shard.store.close()
    assert found(open_shard(tmp_path)) == [ANA]


def test_a_second_model_is_searched_only_once_every_record_has_its_template(shard):
    ana, bo = entry(ANA, 1), entry(Record("county", "bo"), 2, b"\1" * 16)
    both = {MODEL: bytes(16), "new": b"\2" * 32}
    write(shard, with_templates(ana, **both), bo)
    assert shard.adopt("new", 32, [ana.key, bo.key, b"absent"]) == [bo.key]
    with pytest.raises(StoreError, match="lacks templates"):
        found(shard, probe=b"\1" * 64, model="new")
    bo_again = with_templates(replace(bo, version=3), **{MODEL: b"\1" * 16, "new": bytes(32)})
    write(shard, bo_again)
    assert found(shard, probe=b"\1" * 32) == [bo.content.record, ANA]
    assert found(shard, probe=b"\1" * 64, model="new") == [ANA, bo.content.record]
    write(shard, entry(ANA, 4, None))
    assert [index.count for index in shard.indexes.values()] == [1, 1]
    write(shard, entry(bo.content.record, 5, photo=b"another"))  # from before the change began
    assert shard.adopt("new", 32, [bo.key]) == [bo.key]


def test_a_sample_takes_from_each_bucket_in_turn(shard):
    records = [Record("county", str(n), sex=Sex.FEMALE if n < 3 else Sex.MALE) for n in range(40)]
    write(shard, *(entry(record, 1) for record in records))
    with shard.store.read() as reader:
        sample = [reader.entry(key).content.record for key in reader.balanced_keys()]
    assert [record.sex for record in sample[:7]] == list("FMFMFMM")
    assert sorted(sample, key=records.index) == records


def test_a_store_of_another_format_is_refused(tmp_path, monkeypatch):
    open_shard(tmp_path).store.close()
    monkeypatch.setattr(tables, "FORMAT", 0)
    with pytest.raises(StoreError, match="has format 2"):
        open_shard(tmp_path)


def test_a_missing_store_does_not_pass_for_an_empty_one(tmp_path):
    with pytest.raises(StoreLost, match="missing"):
        open_shard(tmp_path / "wiped", create=False)


def test_two_processes_cannot_open_one_store(shard, request):
    script = "import sys, pathlib, stores; stores.open_shard(pathlib.Path(sys.argv[1]))"
    command = [sys.executable, "-c", script, shard.store.folder]
    second = subprocess.run(command, cwd=request.path.parent, capture_output=True, text=True)
    assert "another process has the store" in second.stderr
    write(shard, entry(ANA, 1))
    assert found(shard) == [ANA]


def test_files_are_private_and_hold_nothing_readable(shard):
    write(shard, entry(ANA, 1, b"TEMPLATE" * 2, b"PHOTO-BYTES"))
    for path in shard.store.folder.iterdir():
        assert not path.stat().st_mode & 0o077
        for secret in (
            b"Ana",
            b"booking-77",
            b"SID4242",
            b"1980",
            b"TEMPLATE",
            b"PHOTO",
        ):
            assert secret not in path.read_bytes()


def test_a_removed_record_cannot_be_read_from_leftover_pages(shard):
    write(shard, entry(ANA, 1))
    with shard.store.read() as before:  # which keeps the old pages, as the file may for years
        assert before.entry(entry(ANA, 1).key).content.record == ANA
        write(shard, entry(replace(ANA, name="Corrected"), 2), entry(ANA, 3, None))
        with pytest.raises(StoreLost):
            before.entry(entry(ANA, 1).key)


def test_an_erasure_that_a_crash_cut_short_is_finished_on_opening(tmp_path, monkeypatch):
    shard = open_shard(tmp_path)
    write(shard, entry(ANA, 1))
    monkeypatch.setattr(shard.store.keyring, "erase", lambda cells: None)
    write(shard, entry(ANA, 2, None))
    shard.store.close()
    assert any((tmp_path / "keyring").read_bytes())
    open_shard(tmp_path).store.close()
    assert not any((tmp_path / "keyring").read_bytes())


def test_a_write_that_stops_between_its_two_files_changes_nothing(shard, monkeypatch):
    write(shard, entry(ANA, 1, photo=b"old"))
    records = shard.store.tables.env

    class Doomed:
        @contextmanager
        def begin(self, write):
            with records.begin(write=write) as txn:
                yield txn
                raise lmdb.DiskError

    with monkeypatch.context() as patch, pytest.raises(DiskFull):
        patch.setattr(shard.store.tables, "env", Doomed())
        write(shard, entry(ANA, 2, photo=b"new"), entry(ANA, 3, photo=b"newer"))
    assert shard.store.tables.pictures.stat()["entries"] == 9
    with shard.store.read() as reader:
        assert reader.entry(entry(ANA, 1).key) == entry(ANA, 1, photo=b"old")


def test_replaced_and_removed_pictures_give_their_room_back(shard):
    write(shard, entry(ANA, 1), entry(ANA, 2, photo=b"new"), entry(ANA, 3, photo=b"new"))
    assert shard.store.tables.pictures.stat()["entries"] == 3
    write(shard, entry(ANA, 4, None))
    assert shard.store.tables.pictures.stat()["entries"] == 0


@pytest.mark.parametrize("create", [False, True])
def test_a_store_without_its_pictures_is_lost(tmp_path, create):
    open_shard(tmp_path).store.close()
    (tmp_path / "pictures.mdb").unlink()
    with pytest.raises(StoreLost, match="missing"):
        open_shard(tmp_path, create)


def test_a_shard_answers_with_few_records_however_many_tie(shard):
    write(shard, *(entry(Record("county", f"{number:03}"), 1) for number in range(300)))
    assert len(shard.search([Query(MODEL, bytes(32), 2)])[0].values) == 2
    assert [record.record_id for record in found(shard, top=2)] == ["000", "001"]


def test_verify_finds_damage_on_disk_and_in_memory_and_a_write_mends_it(shard):
    ana, other = entry(ANA, 1), entry(Record("county", "other"), 2)
    write(shard, ana, other)
    assert shard.verify(MODEL, [ana.key, other.key]) == ([], [])
    with shard.store.read() as reader, shard.store.tables.pictures.begin(write=True) as txn:
        txn.put(reader.state(ana.key)[1].photo, b"x" * 40)
    shard.indexes[MODEL]._codes[:2] = 1
    assert shard.verify(MODEL, [ana.key, other.key]) == ([ana.key], [other.key])
    write(shard, entry(ANA, 3))
    assert shard.verify(MODEL, [ana.key]) == ([], [])
