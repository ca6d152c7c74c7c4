"""A witness's composite through the real coordinator: its case, its replay, and its faces."""

import io
import json
import shutil
import zipfile

import pytest
from PIL import Image

from lab.commands import sketchid
from sketchid.client import Denied, Record, Refused
from sketchid.face.synthetic.people import draw_person

CASE = {"case": "C-1", "offense": "Robbery"}


@pytest.fixture(scope="module")
def ann(server, cast):
    list(server.client.enroll((Record("north", f"B{n}"), p) for n, p in enumerate(cast.photos)))
    return server.add_user("ann", "examiner", "north")


@pytest.fixture(scope="module")
def portraits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("portraits")
    for number in range(60):
        (folder / f"{number}.jpg").write_bytes(draw_person(400, number).photo)
    return folder


def build(client, seed=5):
    round_ = client.composites.begin(seed=seed)
    for step in ("hair", "long"), ("pick", "", 4), ("pick", "", 9), ("undo",), ("pick", "", 2):
        round_ = client.composites.step(round_, *step)
    return round_


def test_a_saved_composite_is_in_its_case_replays_and_is_searched(server, ann, tmp_path):
    round_ = build(ann)
    built = ann.composites.save(round_, **CASE)
    assert ann.search(built.file, **CASE).coverage.searched == 24
    assert build(ann) == round_  # the search has changed nothing
    assert ann.composites.begin().sitting.seed != ann.composites.begin().sitting.seed

    ann.cases.export("c-1", tmp_path / "case.zip")
    with zipfile.ZipFile(tmp_path / "case.zip") as archive:
        case, report = json.loads(archive.read("case.json")), archive.read("report.html").decode()
        [disclosed], [search] = case["composites"], case["searches"]
        assert archive.read(disclosed["file"]) == built.file
    assert (disclosed["sitting"]["seed"], disclosed["replays"]) == (5, True)
    assert (len(disclosed["picks"]), search["probe_sha256"]) == (2, disclosed["sha256"])
    assert "hair: long; picked face 4; picked face 9; undid a step; picked face 2" in report
    assert f"(composite {built.composite_id})" in report
    assert built.composite_id in server.run("case", "show", "C-1", user="ann").stdout

    told = server.run(
        "composite", "replay", built.composite_id, "--out", tmp_path / "r", user="ann"
    )
    assert "5 steps give the saved picture exactly" in told.stdout
    assert len(list((tmp_path / "r").iterdir())) == 7
    with pytest.raises(Denied):
        server.add_user("sue", "examiner", "south").composites.open(built.composite_id)


def test_what_cannot_be_saved_is_not(server, ann):
    with pytest.raises(Refused, match="picked no face"):
        ann.composites.save(ann.composites.begin(), **CASE)
    with pytest.raises(Refused, match="case number"):
        ann.composites.save(build(ann), case=" ", offense="Robbery")
    with pytest.raises(Refused, match="default, paper"):
        ann.composites.begin("best")
    (round_ := build(ann)).sitting.model_id = "../secrets.json"
    with pytest.raises(Refused, match="no such model"):
        ann.composites.save(round_, **CASE)


def test_too_few_people_are_refused_however_many_files(portraits, tmp_path):
    for number in range(60):
        buffer = io.BytesIO()
        Image.open(portraits / f"{number % 12}.jpg").save(buffer, "JPEG", quality=95 - number // 2)
        (tmp_path / f"{number}.jpg").write_bytes(buffer.getvalue())
    done = sketchid("train-composites", tmp_path, cwd=tmp_path, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "show through" in done.stderr
    assert not list(tmp_path.glob("*.model"))


@pytest.mark.long
def test_photographic_faces_are_never_those_of_enrolled_people(server, ann, portraits, tmp_path):
    old = ann.composites.save(build(ann), **CASE)
    shutil.copytree(portraits, folder := tmp_path / "portraits")
    (folder / "broken.jpg").write_text("no image")
    assert "broken.jpg" in sketchid("train-composites", folder, cwd=tmp_path).stderr
    server.run("composite", "install", model := tmp_path / "composites.model")
    new = ann.composites.save(build(ann), **CASE)
    assert new.sitting.model_id != old.sitting.model_id
    assert ann.search(new.file, **CASE).candidates

    [outcome] = server.client.enroll([(Record("north", "late"), portraits / "3.jpg")])
    assert "gone back to drawn faces" in outcome.warnings[-1]
    assert ann.composites.begin().sitting.model_id == old.sitting.model_id
    with pytest.raises(Refused, match="1 of its portraits are enrolled"):
        server.client.composites.install(model)

    server.client.backup(backup := tmp_path / "backup.zip")
    server.stop()
    shutil.rmtree(server.folder / "probes")
    sketchid("restore", backup, server.folder)
    with server:
        assert [ann.composites.open(each.composite_id).replays for each in (old, new)] == [True] * 2
        assert ann.composites.begin().sitting.model_id == old.sitting.model_id
