"""The commands that need no server."""

import json
import subprocess
import sys

import pytest

from lab.commands import sketchid


def test_training_on_photos_alone_skips_what_it_cannot_use(sample, tmp_path):
    for photo in sorted((sample / "photos").iterdir()):
        (tmp_path / photo.name).symlink_to(photo)
    (tmp_path / "broken.jpg").write_text("not an image")
    trained = sketchid("train", tmp_path, "--out", tmp_path / "photos.model")
    assert "30 photos, 0 with a sketch; 1 skipped" in trained.stdout
    assert "broken.jpg: not a readable image" in trained.stderr

    (tmp_path / "more.csv").write_text("record_id,image\nextra,S0-00001.jpg\n")
    probes = (sample / "probes.csv").read_text().replace("sketches/", f"{sample}/sketches/")
    (tmp_path / "probes.csv").write_text(probes + "broken.jpg,extra\n")
    report = json.loads(
        sketchid(
            *("evaluate", "--gallery", sample / "gallery.csv", tmp_path / "more.csv"),
            *("--probes", tmp_path / "probes.csv", "--model", tmp_path / "photos.model", "--json"),
        ).stdout
    )
    assert (report["gallery"], report["probes"], report["ranks"][-1]) == (31, 31, None)
    assert report["probes_with_trained_mates"] == 31
    assert report["hit_rates"]["1"] > 0.6
    assert report["hit_rates"]["200"] == 30 / 31


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train missing.csv --out m", "cannot read missing.csv"),
        ("train . --out m", "at least 16"),
        ("train . --out .", "is a folder"),
        ("train . --out m --embedding missing.onnx", "missing.onnx: No such file"),
        ("init new --authority x --model missing", "sketchid train"),
        ("init new --authority x --model junk", "is not a model"),
        ("init . --authority x --model MODEL", "not empty"),
        ("serve .", "sketchid init"),
        ("status", "--profile"),
        ("status --profile junk", "not a profile"),
        ("restore junk new", "not a backup"),
        ("node junk --name a --data d", "not a readable cluster key"),
    ],
)
def test_bad_input_gets_one_clear_line(tmp_path, model, command, cause):
    (tmp_path / "junk").write_text("junk")
    done = sketchid(*command.replace("MODEL", str(model)).split(), cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["junk"]


def test_a_server_that_is_down_is_named(tmp_path, model, sample):
    sketchid("init", tmp_path / "state", "--authority", "x", "--model", model, "--port", 0)
    sketch, profile = sample / "sketches/S0-00001.jpg", tmp_path / "state/admin.profile"
    for command in (
        ["status"],
        ["enroll", sample / "gallery.csv", "--agency", "a"],
        ["search", sketch, sketch, "--case", "1", "--offense", "x"],
    ):
        done = sketchid(*command, "--profile", profile, check=False)
        assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
        assert "start `sketchid serve`" in done.stderr


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys; from sketchid.console.main import cli\n"
    script += "list(cli.commands.values()); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "grpc" in loaded
    assert not {"ray", "cv2", "numba", "numpy", "lmdb"} & set(loaded)


def test_ray_imported_first_is_refused():
    script = "import os; del os.environ['RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER']\n"
    script += "import ray, sketchid.cluster.runtime"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "would contact the outside" in done.stderr
