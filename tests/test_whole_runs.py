"""Whole runs: installed from the wheel, cut off from the network, on a full disk, under faults."""

import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

import accuracy
import composite
import enroll
import faults
import interfaces
import workbench
from lab import occluded, verified
from lab.browser import CHROMIUM, chromium, fill_in
from lab.commands import Daemon, Served, eventually
from lab.network import Network, why_not
from lab.studio import Studio
from sketchid.client import ClientError, Record
from sketchid.face.extract import Extractor
from sketchid.face.regions import trials

pytestmark = pytest.mark.long
needs_root = pytest.mark.skipif(bool(why_not()), reason=why_not())
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

ROOT = Path(__file__).parents[1]
CASE = {"case": "1", "offense": "Test"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command, installed from a wheel outside the checkout. It borrows our dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=ignored)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], check=True)
    shutil.rmtree(source)
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin/sketchid"


def test_the_installed_demo_runs_and_tries_no_outside_address(installed, tmp_path):
    subprocess.run([installed, "fetch-models"], check=True)
    if why_not():
        assert "synthetic" in subprocess.check_output([installed, "demo"], cwd=tmp_path, text=True)
        pytest.skip(f"the demo ran, but its traffic was not watched: {why_not()}")
    with Network(["alone"], linked=False) as network:
        demo = subprocess.check_output(
            [*network.on("alone"), installed, "demo"], cwd=tmp_path, text=True
        )
        assert "synthetic" in demo
        assert "Searched 300 of 300 records" in demo
        assert network.unroutable("alone") == 0
        # The counter does count: this documentation address has no route either.
        attempt = (
            "import socket; socket.socket(type=socket.SOCK_DGRAM).connect_ex(('192.0.2.1', 9))"
        )
        subprocess.run([*network.on("alone"), sys.executable, "-c", attempt], check=True)
        assert network.unroutable("alone") == 1


@needs_chromium
def test_the_installed_web_demo_searches_its_people_and_leaves_nothing(installed, tmp_path):
    (scratch := tmp_path / "t").mkdir()
    # With no browser, since a desktop's would spend the link.
    command = "env", f"TMPDIR={scratch}", "BROWSER=true", installed, "demo", "--web"
    (demo := Daemon(command, tmp_path / "log")).start()
    try:
        told = r"sketch from (\S+)\.\n.*?(http\S+)"
        folder, link = eventually(lambda: re.search(told, demo.log.read_text()), 300).groups()
        with chromium() as browser:
            (page := browser.new_page()).goto(link)
            fill_in(page, "1", Path(folder, "S1-00001.jpg"))
            page.get_by_role("button", name="Search", exact=True).click()
            page.get_by_text("Searched 300 of 300 records").wait_for()
            assert "S1-00001" in page.locator(".card").first.inner_text()
    finally:
        assert demo.stop() == 0
    assert not list(scratch.glob("sketchid-*"))


@needs_chromium
def test_the_workbench_benchmark_runs(model, tmp_path):
    assert workbench.measure(tmp_path, 1000, model, earlier=1)["median_ms"][
        "search_to_first_screen"
    ]


def test_the_benchmark_of_the_interfaces_runs(model, tmp_path):
    report = interfaces.measure(tmp_path, 100, model, only="^(status|composite round|expunge)$")
    assert (len(report), set(report["status"])) == (3, {"grpc", "python", "command", "web"})


def test_simulated_witnesses_do_better_with_the_default(model):
    stage = composite.drawn_stage(witnesses=16, size=100)
    report = composite.measure(stage, Extractor(model.read_bytes()), "proportions", noise=0.05)
    assert report["error_vs_paper"] < 0.7
    assert report["default"]["median_rank"] < 25


@needs_root
def test_a_full_disk_gives_a_clear_error_and_a_store_that_still_opens(model, cast, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=120m", "small", tmp_path], check=True)
    try:
        server = Served.init(tmp_path / "state", model, "--shards", 1)
        server.log = tmp_path.with_suffix(".log")
        with server:
            list(
                server.client.enroll(
                    [(Record("a", "1"), cast.photos[0]), (Record("a", "2"), cast.photos[1])]
                )
            )
            (tmp_path / "ballast").write_bytes(bytes(60 << 20))
            with pytest.raises(ClientError, match=r"disk .* is full"):
                list(server.client.enroll([(Record("a", "3"), cast.photos[0])]))
            server.client.records.expunge("2", agency="a", order="1")
            with suppress(OSError):
                (tmp_path / "more").write_bytes(bytes(60 << 20))
            with pytest.raises(ClientError, match="make room"):
                for _ in range(20):  # until the audit's last block is full
                    assert server.client.search(cast.sketches[0], **CASE).coverage.searched == 1
        (tmp_path / "more").unlink()
        with server:
            assert server.client.search(cast.sketches[0], **CASE).coverage.searched == 1
            assert not server.client.audit.verify().fault
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


@needs_root
def test_no_guarantee_breaks_under_one_fault_of_each_kind(tmp_path):
    report = faults.run(tmp_path, len(faults.KINDS), seed=0)
    assert (report["violations"], report["audit_fault"], report["outside_addresses_tried"]) == (
        0,
        "",
        0,
    )
    assert min(report["requests"][kind] for kind in ("searches", "writes", "expungements")) > 5


@needs_root
def test_the_fault_run_notices_a_broken_catch_up(tmp_path):
    assert faults.run(tmp_path, 2, seed=0, break_catch_up=True)["violations"] > 0


@pytest.fixture(scope="module")
def real(shared, tmp_path_factory):
    """A model trained on the real pairs, and its accuracy."""
    setup, folder = (
        accuracy.Setup(accuracy.ALL_PROBES, embedding=True),
        tmp_path_factory.mktemp("real"),
    )
    return folder / "trained.model", accuracy.measure(
        shared / "faces", setup, folder, evaluate=True
    )


def test_real_sketches_find_their_mates_and_evaluate_agrees(real):
    _, report = real
    assert report["sketches"] == report["evaluate"]
    assert report["sketches"]["1"] >= 0.93
    assert report["distorted"]["1"] >= 0.85
    assert report["photos"]["1"] >= 0.85


def test_the_three_methods_hold_on_real_photos(shared, real):
    """On a part of what bench/methods.py measures, with floors well below its figures."""
    studio = Studio(shared / "faces", Extractor(real[0].read_bytes()))
    studio.people = studio.people[:40]
    studio.photos = {person: studio.photos[person] for person in studio.people}
    studio.probes = [each for each in studio.probes if each[0] in studio.photos]
    for cover, figures in occluded.measure(studio).items():
        if cover in occluded.COVERS:
            assert figures["found"]["parts"] >= 80
            assert figures[40]["no_embedding.rerank_visible"] >= 85
    assert verified.of_set(studio, "london")["embedding.own_set"]["midm1"]["total"] < 8
    rates = trials.measure(studio.extractor, studio.protocol(studio.probes)).rates["sift"][
        "landmarks"
    ]
    assert rates["good/good"]["face"] < 0.15


def test_a_model_trained_on_photos_alone_finds_real_sketches(shared, tmp_path):
    report = accuracy.measure(shared / "faces", accuracy.Setup(("sketches",), 1000), tmp_path)
    assert report["sketches"]["1"] >= 0.8


def test_the_speed_benchmark_runs_and_gets_the_brute_force_lists(model, tmp_path):
    import search  # here, since only the long tests have Faiss

    assert search.measure(tmp_path, 1000, model)["identical_to_brute_force"]


def test_an_import_that_is_cut_three_ways_ends_with_every_row_once(model, tmp_path):
    report = enroll.measure(tmp_path, 2000, model)
    assert (report["killed"]["exit"], report["resumed"]["exit"]) == (-9, 0)
    assert (report["records"], report["every_id_once"]) == (2000, True)
    assert report["again"]["unchanged"] == 2000
