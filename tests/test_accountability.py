"""Who searched, why, what they saw, and erasure that holds: through the real coordinator."""

import json
import os
import shutil
import time
import urllib.request
import uuid
import zipfile
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import grpc
import lmdb
import pytest
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection_pb2

from lab.commands import Served, eventually, sketchid
from sketchid.client import Client, ClientError, Denied, Profile, Record, Refused, parse_filter
from sketchid.cluster.certificates import CLIENT, issue
from sketchid.coordinator.access import RULES
from sketchid.coordinator.deployment import Deployment
from sketchid.proto import sketchid_pb2 as pb
from sketchid.shard import reader
from sketchid.shard.errors import StoreLost
from sketchid.shard.keyring import CELL_BYTES, Keyring
from sketchid.shard.keys import record_key

MARKUP = "<script>alert(1)</script>"
BORN = date(1977, 11, 23)
# Written out apart from the product's table, so that a change there must be made here too.
ANYONE = "Status RenewUser GetPolicy GetCaller Health/Check Watch ServerReflectionInfo"
READING = "ListCases OpenCase OpenSearch Compare ViewPhoto ListLeads ReportLead"
READING += " Evolve OpenComposite"
EXAMINING = "Search Verify Preview Count NameReviewer MarkLead ReviewLead SaveComposite"
ALLOWED = {
    "enroller": f"{ANYONE} Verify Enroll Offer ListRecords Withdraw Share Expunge GetReceipt",
    "examiner": f"{ANYONE} {READING} {EXAMINING}",
    "auditor": f"{ANYONE} {READING} GetReceipt ListUsers VerifyAudit ReadAudit ReportYear",
}
NOT_FOR_AN_AGENCYS_ADMIN = "Resize Drain Retrain Check Backup ReadAudit ReportYear InstallFaces"


@pytest.fixture(scope="module")
def server(tmp_path_factory, model, cast):
    """Its key is apart from its data. Each county has a record of every photo."""
    folder = tmp_path_factory.mktemp("accountable")
    options = "--shards", 2, "--key-file", folder / "apart.key"
    with Served.init(folder / "state", model, *options) as served:
        served.set_policy(max_candidates=500)
        bookings = [
            (Record(county, f"B{n}", f"P{n + 1}" * (n > 19), f"Surname{n}{county}", BORN), photo)
            for county in ("north", "south")
            for n, photo in enumerate(cast.photos)
        ]
        assert {each.kind for each in served.client.enroll(bookings)} == {"enrolled"}
        yield served


@pytest.fixture(scope="module")
def people(server):
    staff = {"ann": "examiner north", "bob": "examiner north", "sue": "examiner south"}
    staff |= {"clerk": "enroller north", "boss": "admin north", "aud": "auditor state"}
    return {name: server.add_user(name, *post.split()) for name, post in staff.items()}


def search(client, cast, case, sketch=0, **options):
    return client.search(cast.sketches[sketch], case=case, **{"offense": "Robbery"} | options)


def opened(client, case, **options):
    return [item.search for item in client.cases.open(case, **options) if item.HasField("search")]


def test_every_call_is_tried_by_every_role(server, people):
    files = pb, health_pb2, reflection_pb2
    services = [each for file in files for each in file.DESCRIPTOR.services_by_name.values()]
    calls = {f"{s.name}/{m.name}": f"/{s.full_name}/{m.name}" for s in services for m in s.methods}
    calls.pop("Health/List", None)  # which the server does not offer
    assert calls.keys() == RULES.keys()
    for name, role in ("clerk", "enroller"), ("ann", "examiner"), ("aud", "auditor"), ("boss", ""):
        with people[name].profile.channel() as channel:
            for call, path in calls.items():
                responses, code = channel.stream_stream(path)(iter([b""]), timeout=20), None
                try:
                    next(responses, None)
                except grpc.RpcError as error:
                    code = error.code()
                responses.cancel()
                names = {call} if call == "Health/Check" else {call.partition("/")[2]}
                may = (
                    names & {*ALLOWED[role].split()}
                    if role
                    else names - {*NOT_FOR_AN_AGENCYS_ADMIN.split()}
                )
                assert (code is not grpc.StatusCode.PERMISSION_DENIED) == bool(may), (name, call)
                assert code is not grpc.StatusCode.INTERNAL, (name, call)
    refusals = people["aud"].audit.entries("search", user="clerk")
    assert [each["outcome"] for each in refusals] == ["refused"]


def test_an_agencys_admin_cannot_reach_beyond_it(people):
    for trespass in (
        lambda users: users.add("spy", "examiner", "south"),
        lambda users: users.add("spy", "auditor"),
        lambda users: users.renew("admin"),
        lambda users: users.renew("sue"),
        lambda users: users.revoke("admin"),
    ):
        with pytest.raises((Denied, Refused)):
            trespass(people["boss"].users)
    assert people["boss"].users.add("deputy", "admin").agency == "north"
    with pytest.raises(Denied, match="only an admin"):
        people["ann"].users.renew("bob")


def test_a_revoked_expired_or_unregistered_certificate_is_told_what_to_do(server, cast, tmp_path):
    add = "user", "add", "Pat Lee", "--role", "examiner", "--agency", "north", "--out"
    server.run(*add, path := tmp_path / "pat.profile", "--days", 20)
    assert "already" in server.run(*add, tmp_path / "twin", check=False).stderr
    first = Client(path)
    assert "run `sketchid user renew`" in first.status().problems[0]
    sketchid("user", "renew", "--profile", path)
    renewed = Client(path)
    assert renewed.profile.key != first.profile.key
    assert search(renewed, cast, "R").candidates
    server.run("user", "revoke", "pat lee")
    for client in first, renewed:  # whose connections are open
        with pytest.raises(Denied, match=r"revoked.*ask an admin"):
            search(client, cast, "R")
    authority = Deployment(server.folder).secrets.authority
    for lifetime, cause in (timedelta(hours=-1), "expired.*user renew"), (timedelta(1), "unknown"):
        forged = issue(authority, "admin", [CLIENT], lifetime=lifetime)
        with pytest.raises(Denied, match=cause):
            Client(replace(first.profile, **vars(forged))).status()


def test_the_policy_takes_effect_at_once_and_each_refusal_is_recorded(server, people, cast):
    ann, standing = people["ann"], (server.folder / "policy.toml").read_text()
    server.set_policy(offenses=("Homicide",), demographic_filters=False, max_candidates=5)
    try:
        assert len(search(ann, cast, "P", offense="homicide ").candidates) == 5
        for terms, cause in (
            ({"offense": "Littering"}, "permits Homicide"),
            ({"top": 6}, "permits 5 candidates"),
            ({"filter": parse_filter(sex="F")}, "not permit filters"),
        ):
            with pytest.raises(Refused, match=cause):
                search(ann, cast, "P", **{"offense": "Homicide"} | terms)
        server.set_policy(searches_per_hour=1)
        with pytest.raises(Refused, match="try again in 60 min"):
            search(ann, cast, "P", offense="Homicide")
        assert search(people["bob"], cast, "P", offense="Homicide").candidates
        (server.folder / "policy.toml").write_text(standing + "max_candidate = 9\n")
        with pytest.raises(ClientError, match="max_candidate is not a setting"):
            search(ann, cast, "P")
    finally:
        (server.folder / "policy.toml").write_text(standing)
    outcomes = [each.outcome for each in opened(ann, "p")]
    assert outcomes == ["complete", *["refused"] * 4, "complete", "failed"]
    assert ann.users.policy().max_candidates == 500
    limits = [each["rules"]["max_candidates"] for each in people["aud"].audit.entries("policy")]
    assert limits[-3:] == [5, 5, 500]


def test_a_county_says_who_may_search_its_records(server, people, cast):
    server.run("records", "share", "east", user="clerk")
    try:
        own, other = (search(people[name], cast, "S") for name in ("ann", "sue"))
        assert people["sue"].count().people == 24
        with pytest.raises(Denied, match="does not let your agency"):
            search(people["sue"], cast, "S", agencies=["North"])
    finally:
        people["clerk"].records.share(None)
    assert (own.coverage.searched, own.coverage.withheld, len(own.candidates)) == (48, (), 44)
    coverage = other.coverage
    assert (coverage.searched, coverage.held, coverage.withheld) == (24, 24, ("north",))
    assert "north" not in f"{other.candidates} {coverage.feeds}"
    south = {Record("south", f"B{n}"): n for n in range(24)}
    assert [each.score for each in other.candidates] == [s for _, s in cast.expected(south, 0)]
    assert search(people["sue"], cast, "S").coverage.searched == 48


def test_a_lead_needs_a_second_examiner_and_a_case_is_its_agencys(server, people, cast, tmp_path):
    ann, bob, sue = (people[name] for name in ("ann", "bob", "sue"))
    result, theirs = search(ann, cast, "26-1", 1), search(sue, cast, "26-1", 2)
    assert [each.response.search_id for each in opened(sue, "26-1")] == [theirs.search_id]
    with pytest.raises(Refused, match="north, south each"):
        opened(people["aud"], "26-1")
    marking = "lead", "mark", result.search_id, 1, "--reasons", f"Ears {MARKUP}", "--json"
    lead = json.loads(server.run(*marking, user="ann").stdout)["lead_id"]
    for trespass, cause in (
        (lambda: ann.cases.report_lead(lead, tmp_path / "r.html"), "no second examiner"),
        (lambda: ann.cases.review_lead(lead, True, "Mine"), "another examiner must"),
        (lambda: sue.cases.review_lead(lead, True, "Theirs"), "another agency's"),
        (lambda: sue.cases.photo(result.search_id, 1), "another agency's"),
        (lambda: sue.cases.compare(result.search_id, 1), "another agency's"),
        (lambda: list(sue.cases.open_search(result.search_id)), "another agency's"),
        (lambda: opened(sue, "26-1", agency="north"), "name you as a reviewer"),
    ):
        with pytest.raises(Denied, match=cause):
            trespass()
    assert not list(tmp_path.iterdir())
    ann.cases.name_reviewer("26-1", "Sue")
    assert [each.lead_id for each in sue.cases.leads(to_review=True)] == [lead]
    assert sue.cases.photo(result.search_id, 1).file == cast.photos[1]
    server.run("lead", "review", lead, "--agree", "--reasons", "Same scar", user="sue")
    with pytest.raises(Refused, match="final"):
        bob.cases.review_lead(lead, False, "No")
    server.run("lead", "report", lead, "--out", tmp_path / "r.html", user="ann")
    page = (tmp_path / "r.html").read_text()
    assert all(each in page for each in ("not probable cause", "Same scar", "Surname1north"))
    assert (MARKUP in page, "&lt;script&gt;" in page, "Surname1south" in page) == (
        False,
        True,
        False,
    )
    doubted = ann.cases.mark_lead(result.search_id, 3, "Perhaps").lead_id
    bob.cases.review_lead(doubted, False, "Other ears")
    with pytest.raises(Denied, match="disagreed"):
        ann.cases.report_lead(doubted, tmp_path / "r.html")
    report = json.loads(server.run("audit", "report", "--json", user="aud").stdout)
    counts = {(c["agency"], c["offense"], c["outcome"]): c["count"] for c in report["counts"]}
    assert counts["north", "Robbery", "lead agreed"] == counts["north", "Littering", "refused"] == 1


def test_a_case_keeps_what_was_shown_and_exports_all_of_it(server, people, cast, tmp_path):
    ann = people["ann"]
    shown = search(ann, cast, "26-2", 3, top=4, portraits=4).candidates
    with pytest.raises(Refused, match="not a readable image"):
        ann.search(b"junk", case="26-2", offense="Robbery")
    nobody = parse_filter(age="90-99", offense_date="2026-01-01")
    assert not search(ann, cast, "26-2", filter=nobody).candidates
    corrected = replace(shown[0].record, name=MARKUP)
    for photo in 3, 9:  # one correction without a photo, and one with
        assert next(people["clerk"].enroll([(corrected, cast.photos[photo])])).kind == "updated"
    server.run("case", "export", "26-2", "--out", tmp_path / "case.zip", user="ann")
    with zipfile.ZipFile(tmp_path / "case.zip") as archive:
        first, junk, empty = json.loads(archive.read("case.json"))["searches"]
        assert archive.read(first["probe"]) == cast.sketches[3]
        assert [
            (each["record"]["name"], each["score"], each["chance"], archive.read(each["portrait"]))
            for each in first["candidates"]
        ] == [(each.record.name, each.score, each.chance, each.portrait) for each in shown]
        assert "not probable cause" in archive.read("report.html").decode()
    assert [each["since"] for each in first["candidates"]] == ["corrected", "", "", ""]
    assert (junk["outcome"], empty["settings"]["filter"]["age"]) == ("refused", "90-99")
    assert not junk["probe"]
    assert ann.cases.photo(first["search_id"], 1).replaced
    comparison = ann.cases.compare(first["search_id"], 1)
    assert (comparison.face, comparison.whole) == (shown[0].portrait, b"")
    assert shown[0].record.name in server.run("case", "show", "26-2", user="aud").stdout


def test_old_probes_are_erased_when_the_policy_says(server, people, cast):
    fresh = server.folder / "probes" / search(people["ann"], cast, "26-3").search_id
    old = fresh.with_name(f"{int(1000 * (time.time() - 3 * 86_400)):012x}{uuid.uuid4().hex[12:]}")
    shutil.copy(fresh, old)
    server.set_policy(probe_days=2)
    assert eventually(lambda: not old.stat().st_size, 10)
    server.set_policy(probe_days=0)
    assert opened(people["ann"], "26-3", export=True)[0].request.image == cast.sketches[0]


def can_be_decrypted(server, row, sealed):
    """With the deployment's key, and any cell of any store."""
    secret = Deployment(server.folder).secrets.records
    for path in server.folder.glob("shards/*/keyring"):
        keyring = Keyring(path, secret)
        for cell in range(path.stat().st_size // CELL_BYTES):
            try:
                return bool(keyring.seal(cell).open(row, sealed))
            except StoreLost:
                continue
    return False


def stored_row(server, agency, record_id):
    key = record_key(Deployment(server.folder).secrets.records, agency, record_id)
    for path in server.folder.glob("shards/*/data.mdb"):
        with lmdb.open(str(path), subdir=False, readonly=True, lock=False, max_dbs=8) as env:
            table = env.open_db(b"rows", create=False)
            with env.begin(table) as txn:
                for row, value in txn.cursor():
                    if row.endswith(key):
                        return row, value[reader.CELL.size :]
    raise LookupError(record_id)


def test_an_expunged_person_is_gone_for_good(server, people, cast, tmp_path):
    ann, order = people["ann"], ("--person", "p22", "--order", "CR-9")
    result = search(ann, cast, "26-4", 21)
    ann.cases.mark_lead(result.search_id, 1, "Surname21north has that scar")
    ann.cases.export("26-4", tmp_path / "case.zip")
    server.client.backup(backup := tmp_path / "backup.zip")
    row = stored_row(server, "north", "B21")
    preview = server.run("expunge", *order, "--preview", user="clerk").stdout
    assert all(each in preview for each in ("Surname21north", "Other agencies hold 1", "case 26-4"))
    assert can_be_decrypted(server, *row)
    server.run("expunge", *order, "--out", receipt := tmp_path / "receipt.json", user="clerk")
    assert not can_be_decrypted(server, *row)
    signed = json.loads(receipt.read_text())
    assert (signed["state"], signed["records"]) == ("confirmed", [["north", "B21"]])
    assert (len(signed["earlier_backups"]), "Surname" in receipt.read_text()) == (1, False)
    assert "signature" in server.run("receipt", receipt, user="aud").stderr
    receipt.write_text(json.dumps(signed | {"order": "CR-10"}))
    assert "altered" in server.run("receipt", receipt, user="aud", check=False).stderr
    (tmp_path / "list.txt").write_text("B5\nB99\nB6\n")
    done = server.run(
        "expunge", "--list", tmp_path / "list.txt", *order[2:], user="clerk", check=False
    )
    assert (done.returncode, "B99" in done.stderr, "2 records" in done.stdout) == (1, True, True)
    people["boss"].users.revoke("bob")

    server.stop()
    sketchid("restore", backup, server.folder)
    server.start()
    assert server.await_settled().records == 45
    items = list(ann.cases.open("26-4", export=True))
    assert items[1].search.response.candidates[0].since == "expunged"
    assert not items[1].search.response.candidates[0].portrait
    assert "Surname21north" not in str(items)
    reopened = list(ann.cases.open_search(search_id := items[1].search.response.search_id))
    assert not reopened[1].search.response.candidates[0].portrait
    assert "Surname21north" not in str(reopened)
    with pytest.raises(Refused, match="expunged"):
        ann.cases.compare(search_id, 1)
    assert next(people["aud"].audit.entries("search", case="26-4"))["candidates"][0] == "expunged"
    [outcome] = people["clerk"].enroll([(Record("north", "B21"), cast.photos[21])])
    assert (outcome.standing, "expunged by order" in outcome.cause) == (True, True)
    assert not can_be_decrypted(server, *row)
    assert not people["aud"].audit.verify().fault
    with pytest.raises(Denied, match="revoked"):
        people["bob"].status()


def test_no_name_or_picture_can_be_found_in_the_folder_a_backup_logs_or_metrics(
    server, cast, tmp_path
):
    server.client.backup(tmp_path / "backup.zip")
    key_file = Deployment(server.folder).key_file
    secret = json.loads(key_file.read_text())["records"]
    needles = [b"Surname", str(BORN).encode(), secret.encode(), b"\xff\xd8\xff\xe0\x00\x10JFIF"]
    needles += [each[len(each) // 2 :][:32] for each in (cast.photos[0], cast.sketches[0])]
    needles.append(cast.templates[0][:32])
    walked = os.walk(server.folder, followlinks=True)
    files = [os.path.join(folder, name) for folder, _, names in walked for name in names]  # noqa: PTH118
    files = [*filter(os.path.isfile, files), server.log, tmp_path / "backup.zip"]
    assert sum("/probes/" in str(file) for file in files) and any("/logs/" in str(f) for f in files)
    metrics = urllib.request.urlopen(server.client.status().metrics_url).read()
    for name, data in ("metrics", metrics), *((f, Path(f).read_bytes()) for f in files):
        assert not [needle for needle in needles if needle in data], name
    moved = key_file.rename(tmp_path / "moved.key")
    restore = "restore", tmp_path / "backup.zip", tmp_path / "new", "--no-later-history"
    assert "give --key-file" in sketchid(*restore, check=False).stderr
    moved.rename(key_file)


@pytest.mark.long
def test_a_cut_off_audit_is_found_and_a_lost_admin_is_renewed(server, people, cast, tmp_path):
    """Last, since it spoils the audit."""
    search(people["ann"], cast, "26-5")
    server.run("audit", "checkpoint", "--out", checkpoint := tmp_path / "checkpoint", user="aud")
    server.stop()
    audit = server.folder / "audit.jsonl"
    audit.write_bytes(b"".join(audit.read_bytes().splitlines(keepends=True)[:-1]))
    offline = "audit", "verify", "--file", audit
    assert "whole" in server.run(*offline, user="aud").stdout
    assert server.run(*offline, "--checkpoint", checkpoint, user="aud", check=False).returncode
    sketchid("renew", server.folder)
    former, server.client = server.client, Client(server.profile)
    server.start()
    server.await_settled()
    done = server.run("audit", "verify", "--checkpoint", checkpoint, user="aud", check=False)
    assert (done.returncode, "ALTERED" in done.stdout) == (1, True)
    with pytest.raises(Denied, match="revoked"):
        eventually(former.status)
    assert Profile.load(server.profile).expires > datetime.now(UTC) + timedelta(364)
