"""The main job, through the real coordinator and embedded Ray."""

import hashlib
import json
import queue
import random
import re
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from PIL import Image

from lab import reference
from lab.commands import Served, eventually, titled
from lab.people import random_filter, random_record
from sketchid.client import Busy, Client, Filter, Patience, Record, Refused, Unavailable
from sketchid.client.profile import Profile
from sketchid.face import images
from sketchid.face.extract import Extractor
from sketchid.proto import SERVER_NAME
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc

CASE = {"case": "26-0042", "offense": "Robbery"}
FLAGS = ("--case", "26-0042", "--offense", "Robbery")


@pytest.fixture(scope="module")
def gallery(server, cast):
    """Each record's photo. Photos repeat, so scores tie, and some bookings share a person."""
    rng = random.Random(0)
    gallery = {
        random_record(
            rng,
            rng.choice(["east", "west"]),
            f"B{n}",
            person_id=f"P{n % 9 + 1}" * (n % 3 == 0),
            name=f"Surname{n}",
        ): rng.randrange(len(cast.photos))
        for n in range(90)
    }
    outcomes = server.client.enroll((record, cast.photos[n]) for record, n in gallery.items())
    assert [outcome.kind for outcome in outcomes] == ["enrolled"] * 90
    return gallery


def audit(server):
    return [json.loads(line) for line in (server.folder / "audit.jsonl").read_text().splitlines()]


def test_the_list_is_the_brute_force_list(server, cast, gallery):
    rng = random.Random(1)
    for sketch in range(len(cast.sketches)):
        wanted, top = random_filter(rng), rng.choice([1, 7, 200])
        result = server.client.search(cast.sketches[sketch], top=top, filter=wanted, **CASE)
        listed = [(each.record, each.score) for each in result.candidates]
        assert listed == cast.expected(gallery, sketch, wanted, top)
        assert result.coverage.complete
        assert result.coverage.searched == sum(reference.passes(r, wanted) for r in gallery)


def test_concurrent_searches_share_passes_and_each_gets_its_own_list(server, cast, gallery):
    def passes():
        metrics = urllib.request.urlopen(server.client.status().metrics_url).read().decode()
        return float(re.search(r"^sketchid_scan_passes_total (.*)", metrics, re.MULTILINE)[1])

    def search(sketch, wanted):
        result = server.client.search(cast.sketches[sketch], top=9, filter=wanted, **CASE)
        return [(each.record, each.score) for each in result.candidates]

    rng, before = random.Random(2), passes()
    filters = [random_filter(rng) for _ in range(16)]
    slow = titled(server.family(), "ray::ShardActor")[0]
    slow.suspend()  # so that they queue, however small the gallery
    with ThreadPoolExecutor(16) as pool:
        lists = pool.map(search, range(16), filters)
        time.sleep(1)
        slow.resume()
    assert list(lists) == [cast.expected(gallery, n, filters[n], 9) for n in range(16)]
    assert passes() - before < 16


def test_both_ways_gives_each_record_the_better_of_its_two_scores(server, cast, gallery, model):
    extractor = Extractor(model.read_bytes())
    flipped = images.encode_jpeg(images.decode(cast.sketches[3])[:, ::-1])
    face = extractor.find(flipped).face
    ways = [extractor.model.probe(each) for each in (face, face.mirrored())]
    scores = [
        [way.fused(reference.dot(way.vector.tobytes(), template)) for way in ways]
        for template in cast.templates
    ]
    for top in 1, 10, 200:
        listed = server.client.search(flipped, top=top, both_ways=True, **CASE).candidates
        scored = [(record, max(scores[photo])) for record, photo in gallery.items()]
        assert [(c.record, c.score) for c in listed] == reference.ranked(scored, Filter(), top)
    assert [c.score for c in listed] == [scores[gallery[c.record]][c.mirrored] for c in listed]
    assert (gallery[listed[0].record], listed[0].mirrored) == (3, True)
    assert audit(server)[-1]["settings"]["both_ways"]


def test_a_choice_of_agencies_is_searched_and_counted_exactly(server, cast, gallery):
    rng = random.Random(3)
    for agencies in [["EAST"], ["west"], ["east", "west"], []] * 3:
        wanted, chosen = random_filter(rng), [*map(str.lower, agencies)] or ["east", "west"]
        theirs = {record: photo for record, photo in gallery.items() if record.agency in chosen}
        result = server.client.search(cast.sketches[0], filter=wanted, agencies=agencies, **CASE)
        assert [(c.record, c.score) for c in result.candidates] == cast.expected(theirs, 0, wanted)
        assert [feed.agency for feed in result.coverage.feeds] == chosen
        kept = [record for record in theirs if reference.passes(record, wanted)]
        count = server.client.count(wanted, agencies)
        assert count.coverage.searched == result.coverage.searched == len(kept)
        assert count.people == len({record.person_id or record for record in kept})
    with pytest.raises(Refused, match="no agency named 'eats'"):
        server.client.search(cast.sketches[0], agencies=["west", "eats"], **CASE)


def test_composites_fuse_into_the_mean_of_their_scores(server, cast, gallery, tmp_path):
    paths = [tmp_path / f"{number}.jpg" for number in range(3)]
    for path, sketch in zip(paths, cast.sketches, strict=False):
        path.write_bytes(sketch)
    fused = json.loads(server.run("search", *paths, "--fuse", "--json", *FLAGS).stdout)
    photos = {record.record_id: photo for record, photo in gallery.items()}
    for each in fused["candidates"]:
        mean = sum(cast.scores[number][photos[each["record_id"]]] for number in range(3)) / 3
        assert each["score"] == pytest.approx(mean, abs=0.06)  # each probe is rounded to int8
    items = server.client.cases.open(CASE["case"], export=True)
    kept = [item.search.request for item in items if item.HasField("search")][-1]
    assert [kept.image, *(each.image for each in kept.more)] == cast.sketches[:3]
    assert kept.more[1].sha256 == hashlib.sha256(cast.sketches[2]).hexdigest()
    with pytest.raises(Refused, match="composite 2: not a readable image"):
        server.client.search(paths[0], b"junk", **CASE)
    with pytest.raises(Refused, match="up to 8 composites"):
        server.client.search(*paths * 3, **CASE)


def test_only_the_chosen_components_count(server, cast, gallery):
    everyone = server.client.search(cast.sketches[0], top=200, **CASE).candidates
    eyes = {each.record: each.matchers["eyes"] for each in everyone if not each.other_bookings}
    listed = server.client.search(cast.sketches[0], top=200, components=["Eyes"], **CASE).candidates
    assert all(list(each.matchers) == ["eyes"] for each in listed)
    assert {c.record: c.score for c in listed if c.record in eyes} == pytest.approx(eyes, abs=0.1)
    with pytest.raises(Refused, match=r"choose among.*nose"):
        server.client.search(cast.sketches[0], components=["ears"], **CASE)


def test_a_person_is_listed_once_with_their_other_bookings(server, cast, gallery):
    candidates = server.client.search(cast.sketches[0], top=200, **CASE).candidates
    everyone = [record for each in candidates for record in (each.record, *each.other_bookings)]
    assert (len(candidates), len(everyone), set(everyone)) == (63, 90, set(gallery))


def test_enrolling_again_adds_nothing_and_bad_bookings_keep_their_place(server, cast, gallery):
    record, photo = next(iter(gallery.items()))
    bookings = [
        (Record("east", "missing"), "/no/such/file.jpg"),
        (record, cast.photos[photo]),
        (record, b"junk"),
        (Record("east", " "), cast.photos[0]),
        (replace(record, name="Corrected"), cast.photos[photo]),
        (record, cast.photos[photo]),
    ]
    kinds = [outcome.kind for outcome in server.client.enroll(bookings)]
    assert kinds == ["refused", "unchanged", "refused", "refused", "updated", "updated"]
    assert server.client.status().records == 90


def test_every_search_is_recorded_and_no_probe_is_enrolled(server, cast, gallery):
    result = server.client.search(cast.sketches[1], top=3, **CASE)
    entry = audit(server)[-1]
    assert (entry["search_id"], entry["user"], entry["case"]) == (
        result.search_id,
        "admin",
        "26-0042",
    )
    assert entry["probe_sha256"] == hashlib.sha256(cast.sketches[1]).hexdigest()
    assert [[*row[:2], row[3]] for row in entry["candidates"]] == [
        [c.record.agency, c.record.record_id, c.score] for c in result.candidates
    ]
    for image, terms, cause in (
        (b"junk", CASE, "not a readable image"),
        (cast.sketches[1], CASE | {"case": " "}, "case number is empty"),
        (cast.sketches[1], CASE | {"offense": ""}, "offense is empty"),
    ):
        with pytest.raises(Refused, match=cause):
            server.client.search(image, **terms)
        assert cause in audit(server)[-1]["cause"]
    assert server.client.status().records == 90
    assert "whole" in server.run("audit", "verify").stdout


def test_no_result_leaves_if_the_audit_cannot_be_written(server, cast):
    path = server.folder / "audit.jsonl"
    kept = path.rename(path.with_suffix(".kept"))
    try:
        with pytest.raises(Exception, match=r"cannot write to .*audit"):
            server.client.search(cast.sketches[0], **CASE)
    finally:
        kept.rename(path)


def test_search_prints_a_line_for_each_image_and_goes_on(server, cast, gallery, tmp_path):
    (tmp_path / "good.jpg").write_bytes(cast.sketches[2])
    Image.new("L", (200, 200), "white").save(tmp_path / "blank.png")
    images = ["missing.jpg", "good.jpg", "blank.png"]
    done = server.run(
        "search",
        *images,
        *FLAGS,
        "--top",
        5,
        "--json",
        "--sheet",
        "s.png",
        cwd=tmp_path,
        check=False,
    )
    missing, good, blank = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, [line["probe"] for line in (missing, good, blank)]) == (1, images)
    assert "No such file" in missing["error"]
    assert "no face found" in blank["error"]
    expected = cast.expected(gallery, 2, top=5)
    assert [(c["rank"], c["agency"], c["record_id"], c["score"]) for c in good["candidates"]] == [
        (rank, record.agency, record.record_id, score)
        for rank, (record, score) in enumerate(expected, 1)
    ]
    assert len(good["candidates"][0]["matchers"]) == 6
    assert Image.open(tmp_path / "s-2.png").width > 6 * 192
    table = server.run("search", "good.jpg", *FLAGS, cwd=tmp_path).stdout
    assert all(
        text in table
        for text in ("Searched 90 of 90", "not an identification", expected[0][0].name)
    )


def test_only_the_deployments_own_client_certificates_get_in(server, model, tmp_path):
    own, foreign = Profile.load(server.profile), Served.init(tmp_path / "other", model)
    stolen = json.loads((server.folder / "secrets.json").read_text())["server"]
    for impostor in json.loads(foreign.profile.read_text()), stolen:
        (tmp_path / "p").write_text(
            json.dumps(impostor | {"format": 1, "ca": own.ca, "address": own.address})
        )
        with Client(tmp_path / "p") as client, pytest.raises(Unavailable, match="profile"):
            client.status()
    options = [("grpc.ssl_target_name_override", SERVER_NAME)]
    anonymous = grpc.secure_channel(
        own.address, grpc.ssl_channel_credentials(own.ca.encode()), options
    )
    for channel in anonymous, grpc.insecure_channel(own.address):
        with channel, pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            rpc.OperationsStub(channel).Status(pb.StatusRequest(), timeout=5)


def test_it_listens_on_loopback_and_keeps_its_files_private(server, gallery):
    sockets = [each for process in server.family() for each in process.net_connections()]
    hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}
    paths = [server.folder, *server.folder.rglob("*")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_metrics_count_and_nothing_personal_is_logged(server, cast, gallery):
    server.client.search(cast.sketches[0], **CASE)
    metrics = urllib.request.urlopen(server.client.status().metrics_url).read().decode()
    assert "sketchid_records 90.0" in metrics
    assert 'sketchid_enrollments_total{outcome="enrolled"} 90.0' in metrics
    logs = [
        server.log,
        *(path for path in (server.folder / "ray").glob("r/session_2*/logs/*") if path.is_file()),
    ]
    assert len(logs) > 5
    for text in metrics, *(path.read_text(errors="replace") for path in logs):
        assert "Surname" not in text
        assert "26-0042" not in text


def test_health_and_reflection(server):
    with Profile.load(server.profile).channel() as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        assert eventually(lambda: check(health_pb2.HealthCheckRequest()).status == 1, 5)
        assert (
            "sketchid.v1.Examination" in ProtoReflectionDescriptorDatabase(channel).get_services()
        )


def test_too_many_enrollments_are_turned_away_and_searches_go_on(server, cast, gallery):
    with Profile.load(server.profile).channel() as channel:
        requests = queue.Queue()
        calls = [rpc.EnrollmentStub(channel).Enroll(iter(requests.get, None)) for _ in range(16)]
        url = server.client.status().metrics_url
        eventually(lambda: b'kind="enrollment"} 16.0' in urllib.request.urlopen(url).read(), 10)
        with pytest.raises(Busy, match="try again") as refusal:
            list(
                server.client.enroll(
                    [(Record("east", "new"), cast.photos[0])], patience=Patience(0)
                )
            )
        assert refusal.value.retry_after_seconds == 0.5
        assert server.client.search(cast.sketches[0], **CASE).coverage.complete
        for _ in calls:
            requests.put(None)
        assert [list(call) for call in calls] == [[]] * 16


def test_a_folder_is_served_only_once(server):
    assert "is being served" in server.run("serve", server.folder, check=False).stderr


def test_enroll_reports_each_bad_row_and_search_agrees_with_evaluate(
    server, gallery, sample, model, tmp_path
):
    """Last, since it adds to the gallery."""
    manifest = (sample / "gallery.csv").read_text().replace("photos/", f"{sample}/photos/")
    (tmp_path / "g.csv").write_text(manifest + "X1,none.jpg\n,a.jpg\nX3,g.csv\n")
    done = server.run("enroll", tmp_path / "g.csv", "--agency", "north", check=False)
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        1,
        "30 enrolled, 0 updated, 0 unchanged, 3 refused.",
    )
    assert [line[line.index("(line") :][:8] for line in done.stderr.splitlines()] == [
        "(line 32",
        "(line 33",
        "(line 34",
    ]
    ranks = []
    for sketch in sorted((sample / "sketches").iterdir()):
        candidates = server.client.search(sketch, top=500, **CASE).candidates
        ranks.append(
            [c.record.record_id for c in candidates if c.record.agency == "north"].index(
                sketch.stem
            )
            + 1
        )
    evaluation = server.run(
        "evaluate",
        "--gallery",
        sample / "gallery.csv",
        "--probes",
        sample / "probes.csv",
        "--model",
        model,
        "--json",
    )
    assert json.loads(evaluation.stdout)["ranks"] == ranks
