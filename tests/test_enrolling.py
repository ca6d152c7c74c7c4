"""A clerk's work, through the real coordinator. Each test has an agency of its own."""

import csv
import json
import os
import re
import subprocess
import sys
import urllib.request
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from PIL import Image

from lab import scanner
from lab.link import Link
from sketchid.client import Client, Denied, Filter, Record, Refused, Sex

CASE = {"case": "1", "offense": "Test"}


@pytest.fixture
def county(tmp_path, cast):
    for number, photo in enumerate(cast.photos):
        (tmp_path / f"{number}.jpg").write_bytes(photo)
    return tmp_path


def enroll(server, path, agency, *options):
    arguments = "enroll", path, "--agency", agency, "--json", *options
    done = server.run(*arguments, cwd=path.parent, check=False)
    return done.returncode, json.loads(done.stdout), done.stderr


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def held(server, agency):
    return {each.record.record_id: each for each in server.client.records.read(agency=agency)}


def listed(server, cast, agency, **options):
    candidates = server.client.search(cast.sketches[0], top=1000, **CASE, **options).candidates
    everyone = (record for each in candidates for record in (each.record, *each.other_bookings))
    return sorted(record.record_id for record in everyone if record.agency == agency)


def extractions(server):
    text = urllib.request.urlopen(server.client.status().metrics_url).read().decode()
    return float(re.search(r"^sketchid_extractions_total.* (.*)", text, re.MULTILINE)[1])


def test_a_second_run_sends_and_extracts_only_what_changed(server, cast):
    bookings = [(Record("again", str(n), sex=Sex.MALE), cast.photos[n]) for n in range(20)]
    bookings.append(
        (Record("again", "faceless"), scanner.saved(Image.effect_noise((200, 200), 60)))
    )
    with closing(Link(server.profile)) as link, Client(link.profile) as client:
        assert [each.kind for each in client.enroll(bookings)] == ["enrolled"] * 20 + ["refused"]
        sent, extracted = link.sent, extractions(server)
        bookings[0] = Record("AGAIN", "0", sex=Sex.FEMALE), cast.photos[0]
        kinds = [each.kind for each in client.enroll([*bookings, bookings[1]])]
        assert kinds == ["updated", *["unchanged"] * 19, "refused", "unchanged"]
        assert (link.sent - sent < len(cast.photos[0]), extractions(server)) == (True, extracted)
        assert [each.kind for each in client.enroll([(bookings[1][0], cast.photos[2])])] == [
            "updated"
        ]
        assert extractions(server) == extracted + 1
    assert listed(server, cast, "again", filter=Filter(Sex.FEMALE)) == ["0"]
    assert len(listed(server, cast, "again", filter=Filter(Sex.MALE))) == 19


def test_a_link_that_keeps_dropping_carries_everything_both_ways(server, cast, tmp_path):
    bookings = [(Record("link", str(n)), cast.photos[n % 24]) for n in range(60)]
    lasts = 12 * len(cast.photos[0])
    with closing(Link(server.profile, lasts, rate=1e6)) as link, Client(link.profile) as client:
        assert [each.kind for each in client.enroll(bookings)] == ["enrolled"] * 60
        assert client.records.export(tmp_path / "out", "link") == 60
        assert link.cuts > 6
    photos = {row["record_id"]: row["image"] for row in table(tmp_path / "out/manifest.csv")}
    assert all((tmp_path / "out" / photos[r.record_id]).read_bytes() == p for r, p in bookings)
    assert enroll(server, tmp_path / "out/manifest.csv", "link")[1]["unchanged"] == 60


def test_every_row_has_an_outcome_and_the_rejects_can_be_mended(server, county):
    pair = scanner.side_by_side(*(Image.open(county / f"{n}.jpg") for n in (3, 4)))
    pair.save(county / "pair.png")
    (path := county / "export.csv").write_text(
        "Booking No;Photo;Name;DOB;Sex\n"
        "001;0.jpg;Lee;25/03/1980;2\n"
        "002;lost.jpg;=cmd();01/02/1990;F\n"
        "001;2.jpg;Kim;;M\n"
        "004;pair.png;Ng;;M\n"
    )
    shown = server.run("enroll", path, "--dry-run", check=False)
    assert (shown.returncode, held(server, "mend")) == (1, {})
    assert all(text in shown.stdout for text in ("semicolons", "'DOB', day first", "1980-03-25"))
    status, summary, errors = enroll(server, path, "mend", "--outcomes", "all.csv")
    assert (status, summary["enrolled"], summary["refused"]) == (1, 1, 3)
    assert "sex '2' is not recognised" in errors
    assert [row["outcome"] for row in table(county / "all.csv")] == ["enrolled", *["refused"] * 3]
    lost, twin, two = table(county / summary["rejects"])
    assert (lost["name"], lost["dob"], "line 2" in twin["cause"]) == ("'=cmd()", "1990-02-01", True)
    lost["image"], twin["record_id"] = str(county / "1.jpg"), "003"
    two["eye_positions"] = re.search(r"one has ([\d,]+)", two["cause"])[1]
    with (county / "mended.csv").open("w") as file:
        writer = csv.DictWriter(file, lost)
        writer.writeheader()
        writer.writerows([lost, twin, two])
    assert enroll(server, county / "mended.csv", "mend")[0] == 0
    names = {key: each.record.name for key, each in held(server, "mend").items()}
    assert names == {"001": "Lee", "002": "=cmd()", "003": "Kim", "004": "Ng"}


def test_standing_refusals_have_an_exit_status_of_their_own(server, cast, county):
    header = "id,photo,dob,booking_date,treated as adult\n"
    rows = "1,1.jpg,2008-05-01,2026-05-01,\n2,2.jpg,2008-05-02,2026-05-01,yes\n3,3.jpg,,,\n"
    (path := county / "export.csv").write_text(header + rows)
    status, summary, _ = enroll(server, path, "young")
    assert (status, summary["enrolled"], summary["unknown_age"]) == (0, 3, 1)
    server.client.records.expunge("3", agency="young", order="1")
    path.write_text(header + rows.replace("yes", "no") + "4,4.jpg,2020-01-01,,\n")
    status, summary, errors = enroll(server, path, "young")
    assert (status, summary["standing"], errors.count("under 18")) == (3, 3, 2)
    assert listed(server, cast, "young") == ["1"]
    server.set_policy(admit_juveniles=True, admit_unknown_age=False)
    child = Record("young", "5", dob=date(2012, 1, 1), booking_date=date(2026, 1, 1))
    bookings = [(each, cast.photos[5]) for each in (child, replace(child, record_id="6", dob=None))]
    outcomes = list(server.client.enroll(bookings))
    server.set_policy(admit_juveniles=False, admit_unknown_age=True)
    assert (outcomes[0].kind, "needs the age" in outcomes[1].cause) == ("enrolled", True)


def test_a_mistaken_batch_is_withdrawn_and_reinstated(server, cast, county):
    (path := county / "export.csv").write_text("id,photo,sid\n1,1.jpg,W1\n")
    enroll(server, path, "oops")
    path.write_text("id,photo,sid\n1,1.jpg,W1\n2,2.jpg,W1\n3,3.jpg,\n")
    batch, before = enroll(server, path, "oops")[1]["batch"], server.client.status().records
    which = "--batch", batch, "--agency", "oops", "--reason", "Wrong file"
    assert server.run("records", "withdraw", *which).stdout == "Withdrew 2 records.\n"
    assert listed(server, cast, "oops") == ["1"]
    coverage = server.client.search(cast.sketches[0], **CASE).coverage
    assert (coverage.searched, coverage.held, server.client.status().records) == (before - 2,) * 3
    path.write_text("id,photo,sid\n1,1.jpg,W1\n2,4.jpg,W1\n3,3.jpg,\n")
    assert (enroll(server, path, "oops")[0], listed(server, cast, "oops")) == (3, ["1"])
    server.run("records", "reinstate", *which)
    assert listed(server, cast, "oops") == ["1", "2", "3"]
    server.run("records", "show", "2", "--agency", "oops", "--photo", county / "seen.jpg")
    assert (county / "seen.jpg").read_bytes() == cast.photos[4]
    path.write_text("id,photo,dob\n1,1.jpg,never\n3,3.jpg,\n")
    assert enroll(server, path, "oops", "--full")[1]["missing"] == ["2"]
    assert len(server.run("records", "list", "--agency", "oops").stdout.splitlines()) == 5
    assert not [step.finding for step in server.client.check() if step.HasField("finding")]


def test_counties_keep_their_own_records_and_share_people(server, cast):
    north, south = (server.add_user(name, "enroller", name) for name in ("north", "south"))
    first = Record("north", "1", "SID7", dob=date(1980, 1, 2))
    assert not next(north.enroll([(first, cast.photos[0])])).warnings
    [outcome] = south.enroll(
        [(replace(first, agency="south", dob=date(1981, 1, 2)), cast.photos[1])]
    )
    assert (outcome.kind, "another birth date" in outcome.warnings[0]) == ("enrolled", True)
    for trespass in (
        lambda: list(south.enroll([(replace(first, name="Changed"), cast.photos[2])])),
        lambda: list(south.enroll([(first, cast.photos[2])], resend=True)),
        lambda: list(south.records.read(agency="north")),
        lambda: south.records.withdraw("1", agency="North", reason="x"),
        lambda: south.records.expunge("1", agency="north", order="x"),
        lambda: south.records.share([], agency="north"),
    ):
        with pytest.raises(Denied, match="cannot act for"):
            trespass()
    with pytest.raises(Refused, match="no record '2'"):
        south.records.withdraw("1", "2", reason="x")
    result = server.client.search(cast.sketches[0], top=1000, **CASE)
    [person] = [each for each in result.candidates if each.record.person_id == "SID7"]
    assert (person.record, [each.agency for each in person.other_bookings]) == (first, ["south"])
    assert any("not a birth date" in warning for warning in result.warnings)
    status = server.client.status()
    imports = {feed.agency: feed.last_import for feed in result.coverage.feeds}
    assert imports == {feed.agency: feed.last_import for feed in status.feeds}
    assert imports["north"] <= imports["south"]
    metrics = urllib.request.urlopen(status.metrics_url).read().decode()
    assert 'sketchid_last_import_timestamp_seconds{agency="south"}' in metrics


def test_each_shared_format_gets_the_right_outcome(server, shared, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in shared.glob("formats/*/*"):
            archive.write(path, path.name)
    enroll(server, tmp_path / "all.zip", "formats", "--outcomes", "all.csv")
    rows = {row["origin"].rpartition("/")[2]: row for row in table(tmp_path / "all.csv")}
    faces = {"hopper_lzw.tif", "hopper_orientation_6.jpg", "type-10-sap10.an2"}
    faces.add("type-10-tattoo-face-sap20.an2")
    assert faces <= {name for name, row in rows.items() if row["outcome"] == "enrolled"}
    causes = {"empty_image.eft": "is empty", "type-10-branded-tattoo-mark.an2": "only tattoos"}
    for name in rows.keys() - faces - {"hopper_g4.tif"}:
        assert causes.get(name, "no face") in rows[name]["cause"]
    [face] = server.client.records.read("jck tattoo sap20", agency="formats", photos=True)
    assert (len(rows), len(face.photo)) == (16, 124_750)


def test_client_commands_need_nothing_that_windows_lacks(server, county):
    """There the server's libraries are not installed, and these modules do not exist."""
    absent = "fcntl resource pwd grp termios ray cv2 numba numpy scipy lmdb psutil filelock joblib"
    script = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
    script += "from sketchid.console.main import main; main()"
    (county / "e.csv").write_text("id,photo,name\n1,1.jpg,\u5f20\n", "utf-8")
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252", "SKETCHID_PROFILE": str(server.profile)}
    for command in (
        "status",
        "enroll e.csv --agency laptop",
        "records list --agency laptop",
        "search 1.jpg --case W --offense x --sheet sheet.png",
        "case export W --out case.zip",
        "user add laptop --role enroller --agency laptop --out laptop.profile",
    ):
        run = [sys.executable, "-c", script, *command.split()]
        subprocess.run(run, cwd=county, env=narrow, check=True, capture_output=True)
