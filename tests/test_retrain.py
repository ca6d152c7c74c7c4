"""Changing the model of a gallery that is in use."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lab import crowd
from lab.commands import Served, eventually, sketchid
from lab.people import Cast, random_record
from sketchid.client import Record, Refused
from sketchid.cluster.placement import Placement
from sketchid.coordinator.deployment import Deployment
from sketchid.face import modelfile

CASE = {"case": "1", "offense": "Test"}


@pytest.fixture(scope="module")
def gallery(server, cast):
    """The tests keep this equal to what they have enrolled."""
    rng = random.Random(0)
    gallery = {random_record(rng, "east", f"B{n}"): n % len(cast.photos) for n in range(300)}
    list(server.client.enroll((record, cast.photos[n]) for record, n in gallery.items()))
    return gallery


def answering(server, gallery, *casts):
    """Which of the casts' models answers. The whole list must be that model's."""
    result = server.client.search(casts[0].sketches[0], top=5000, **CASE)
    [cast] = [each for each in casts if each.model_id == result.model_id]
    assert [(c.record, c.score) for c in result.candidates] == cast.expected(gallery, 0, top=5000)
    return cast


def test_what_is_not_a_model_changes_nothing(server, cast, gallery, tmp_path):
    for contents in b"", b"junk":
        (tmp_path / "junk").write_bytes(contents)
        with pytest.raises(Refused, match="not a model"):
            server.client.retrain(tmp_path / "junk")
    assert not server.client.status().next_model_id
    assert len(list(server.folder.glob("*.model"))) == 1


def test_no_search_mixes_two_models_and_writes_go_on(
    server, cast, other_cast, other_model, gallery
):
    rng, seen = random.Random(1), []
    server.client.retrain(other_model)
    while other_cast not in seen:
        seen.append(answering(server, gallery, cast, other_cast))
        expunged, corrected = rng.sample(list(gallery), 2)
        server.client.records.expunge(expunged.record_id, agency="east", order="1")
        del gallery[expunged], gallery[corrected]
        writes = {replace(corrected, name="Other"): 1, Record("east", f"N{len(seen)}"): 2}
        list(server.client.enroll((record, cast.photos[n]) for record, n in writes.items()))
        gallery |= writes
    assert seen[0] is cast
    assert answering(server, gallery, other_cast)
    assert "0 repaired, 0 left" in server.run("check").stdout
    entries = map(json.loads, (server.folder / "audit.jsonl").read_text().splitlines())
    [switch] = [entry for entry in entries if entry["event"] == "model_switch"]
    assert (switch["previous_model_id"], switch["model_id"]) == (cast.model_id, other_cast.model_id)
    outcomes = server.client.enroll((record, cast.photos[n]) for record, n in gallery.items())
    assert {outcome.kind for outcome in outcomes} == {"unchanged"}


def test_the_embedding_counts_for_a_photo_and_not_for_a_sketch(server, cast, gallery):
    [by_sketch] = server.client.search(cast.photos[5], top=1, **CASE).candidates
    [by_photo] = server.client.search(cast.photos[5], top=1, kind="Photo", **CASE).candidates
    assert by_photo.matchers.keys() - by_sketch.matchers.keys() == {"embedding"}
    assert gallery[by_photo.record] == 5
    with pytest.raises(Refused, match="sketch or photo"):
        server.client.search(cast.photos[5], kind="video", **CASE)


@pytest.mark.long
def test_a_gallery_trains_its_own_model_with_searches_and_an_enrollment_under_way(
    server, cast, gallery
):
    def enrollment():
        while not retrained.done():
            yield from ((record, cast.photos[n]) for record, n in list(gallery.items())[:16])

    old = server.client.status().model_id
    with ThreadPoolExecutor() as pool:
        retrained = pool.submit(server.run, "retrain")
        assert {outcome.kind for outcome in server.client.enroll(enrollment())} == {"unchanged"}
    new = server.client.status().model_id
    assert f"now use model {new}" in retrained.result().stdout
    file = server.folder / f"{new}.model"
    before, trained = (modelfile.loads(file.with_stem(each).read_bytes()) for each in (old, new))
    assert new != old
    assert (trained.recipe, len(trained.trained_on)) == (before.recipe, len(cast.photos))
    assert answering(server, gallery, Cast(file))


@pytest.mark.long
def test_a_change_survives_kill_9_and_a_backup_has_the_new_model(
    server, twin_model, gallery, tmp_path
):
    cast = Cast(twin_model)
    server.client.retrain(twin_model)
    eventually(lambda: server.client.status().reextracted)
    server.kill()
    assert Placement.load(server.folder / "placement.json").next_model == cast.model_id
    server.start()
    eventually(lambda: server.await_settled().model_id == cast.model_id)
    assert answering(server, gallery, cast)
    server.client.backup(tmp_path / "b.zip")
    server.stop()
    sketchid("restore", tmp_path / "b.zip", tmp_path / "new", "--history", server.folder)
    with Served(tmp_path / "new") as restored:
        assert answering(restored, gallery, cast)


@pytest.mark.long
def test_photos_that_the_new_model_cannot_read_hold_the_switch_up(
    model, other_model, cast, tmp_path
):
    server = Served.init(tmp_path / "state", model, "--shards", 1)
    templates = crowd.draw_templates(modelfile.loads(model.read_bytes()), 3)
    crowd.fill(Deployment(server.folder), templates)  # whose photos are empty
    with server:
        stuck = server.run("retrain", "--model", other_model, check=False)
        assert stuck.returncode == 1
        assert "no face in 3 of the photos, such as crowd 00000000" in stuck.stderr
        assert "changing to" in server.run("retrain", "--model", other_model, "--no-wait").stdout
        assert cast.model_id in server.run("retrain", "--cancel").stdout
        report = server.client.status()
        assert (report.model_id, report.next_model_id, report.problems) == (cast.model_id, "", [])
        assert server.client.search(cast.sketches[0], **CASE).coverage.searched == 3
