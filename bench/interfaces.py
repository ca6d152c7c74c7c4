"""Each feature through each interface, on a small gallery and on a large one.

docs/measurements.md explains each figure.
"""

import argparse
import io
import itertools
import json
import re
import statistics
import tempfile
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from PIL import Image

from lab import crowd, timing
from lab.browser import Workbench
from lab.commands import Served
from lab.people import covered_photo, train_small_model
from sketchid.client import Record
from sketchid.console.web.gateway import CALLS
from sketchid.console.web.guard import KEY_HEADER
from sketchid.face.extract import Extractor
from sketchid.face.occlusion import covers
from sketchid.face.synthetic.people import draw_person
from sketchid.proto import sketchid_pb2 as pb

CASE = {"case": "timed", "offense": "Test"}
IN_CASE = {"case_id": "timed", "offense": "Test"}
FLAGS = "--case", "timed", "--offense", "Test"
# A feature is timed this often, or until it has taken this long.
REPEATS, SECONDS = 5, 4


@dataclass(frozen=True)
class Feature:
    """`request` makes the message for `call`. A feature may have no `command`."""

    python: Callable[[], Any]
    call: str
    request: Callable[[], Message]
    command: Callable[[], tuple[object, ...]] | None = None


def web_caller(link: str) -> Callable[[str, Message], Any]:
    """It calls the workbench as its pages do."""
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    [key] = re.findall(r'name="key" content="(\w+)"', opener.open(link).read().decode())
    origin = link.partition("/?")[0]
    headers = {KEY_HEADER: key, "Origin": origin, "Content-Type": "application/json"}

    def call(name: str, request: Message) -> Any:
        body = json_format.MessageToJson(request, indent=None).encode()
        return json.load(
            opener.open(urllib.request.Request(f"{origin}/api/call/{name}", body, headers))
        )

    return call


def features(server: Served, folder: Path, extractor: Extractor) -> dict[str, Feature]:
    client, person, fresh = server.client, draw_person(301, 0), itertools.count()
    scan = io.BytesIO()
    Image.open(io.BytesIO(person.sketch)).resize((4000, 5000)).save(scan, "JPEG", quality=95)
    files = {"sketch": person.sketch, "scan": scan.getvalue(), "photo": person.photo}
    files["covered"] = covered_photo(extractor, person.photo, covers.sunglasses, 0)
    for name, data in files.items():
        (folder / f"{name}.jpg").write_bytes(data)
    listed = client.search(person.sketch, case="old", offense="Test", top=200).search_id
    for _ in range(9):
        client.search(person.sketch, case="old", offense="Test", top=200)
    sitting = client.composites.step(client.composites.begin(), "pick", value=1)

    def search(name: str, *flags: str, **options: Any) -> Feature:
        return Feature(
            lambda: client.search(files[name], **CASE, **options),
            "Examination/Search",
            lambda: pb.SearchRequest(image=files[name], **IN_CASE, **options),
            lambda: ("search", f"{name}.jpg", *FLAGS, *flags),
        )

    def ids(count: int) -> list[str]:
        return [crowd.record_id(next(fresh) + 20) for _ in range(count)]

    def bookings() -> list[tuple[Record, bytes]]:
        return [(Record("new", f"{next(batches)}"), person.photo) for _ in range(100)]

    def manifest() -> Path:
        rows = "".join(f"{record.record_id},photo.jpg\n" for record, _ in bookings())
        (path := folder / "new.csv").write_text(f"record_id,image\n{rows}")
        return path

    def next_round() -> pb.EvolveRequest:
        request = pb.EvolveRequest(sitting=sitting.sitting)
        request.sitting.steps.add(action="pick", value=next(batches) % 16 + 1)
        return request

    batches, candidate = itertools.count(), pb.CandidateRef(search_id=listed, rank=1)
    return {
        "status": Feature(
            client.status, "Operations/Status", pb.StatusRequest, lambda: ("status",)
        ),
        "search": search("sketch"),
        "search, 20 megapixels": search("scan"),
        "search, covered": search("covered", "--occluded", occluded=True),
        "preview": Feature(
            lambda: client.preview(person.sketch),
            "Examination/Preview",
            lambda: pb.PreviewRequest(image=person.sketch),
        ),
        "count": Feature(client.count, "Examination/Count", pb.CountRequest),
        "verify": Feature(
            lambda: client.verify(person.photo, "SID5"),
            "Examination/Verify",
            lambda: pb.VerifyRequest(image=person.photo, person_id="SID5"),
            lambda: ("verify", "photo.jpg", "--person", "SID5"),
        ),
        "one to one": Feature(
            lambda: client.cases.compare(listed, 1),
            "Cases/Compare",
            lambda: pb.CompareRequest(candidate=candidate),
        ),
        "composite round": Feature(
            lambda: client.composites.step(sitting, "pick", value=next(batches) % 16 + 1),
            "Composites/Evolve",
            next_round,
        ),
        "open a case": Feature(
            lambda: list(client.cases.open("old")),
            "Cases/OpenCase",
            lambda: pb.OpenCaseRequest(case_id="old"),
            lambda: ("case", "show", "old"),
        ),
        "export a case": Feature(
            lambda: client.cases.export("old", folder / "case.zip"),
            "Cases/OpenCase",
            lambda: pb.OpenCaseRequest(case_id="old", export=True),
            lambda: ("case", "export", "old", "--out", "case.zip"),
        ),
        "verify the audit": Feature(
            client.audit.verify,
            "Audit/VerifyAudit",
            pb.VerifyAuditRequest,
            lambda: ("audit", "verify"),
        ),
        "enroll 100": Feature(
            lambda: list(client.enroll(bookings())),
            "Enrollment/Enroll",
            lambda: pb.EnrollRequest(
                bookings=[pb.Booking(record=r.as_text(), photo=photo) for r, photo in bookings()]
            ),
            lambda: ("enroll", manifest(), "--agency", "new"),
        ),
        "expunge": Feature(
            lambda: client.records.expunge(*ids(1), order="1", agency=crowd.AGENCY),
            "Enrollment/Expunge",
            lambda: pb.ExpungeRequest(record_ids=ids(1), order="1", agency=crowd.AGENCY),
            lambda: ("expunge", *ids(1), "--order", "1", "--agency", crowd.AGENCY),
        ),
        "list records": Feature(
            lambda: list(client.records.read(agency=crowd.AGENCY)),
            "Enrollment/ListRecords",
            lambda: pb.ListRecordsRequest(selection=pb.Selection(agency=crowd.AGENCY)),
            lambda: ("records", "list", "--agency", crowd.AGENCY),
        ),
        "check": Feature(
            lambda: list(client.check()), "Operations/Check", pb.CheckRequest, lambda: ("check",)
        ),
        "backup": Feature(
            lambda: client.backup(folder / "backup.zip"),
            "Operations/Backup",
            pb.BackupRequest,
            lambda: ("backup", "--out", "backup.zip"),
        ),
    }


def milliseconds(work: Callable[[], Any]) -> int:
    times = [timing.seconds(work)]
    while len(times) < REPEATS and sum(times) < SECONDS:
        times.append(timing.seconds(work))
    return round(1000 * statistics.median(times))


def measure(folder: Path, size: int, model: Path, only: str = "") -> dict[str, dict[str, int]]:
    extractor, report = Extractor(model.read_bytes()), {}
    server = crowd.served(folder / "state", model, size)
    with server, Workbench(server.profile) as workbench, server.client.profile.channel() as channel:
        web = web_caller(workbench.links[-1])

        def by_grpc(feature: Feature) -> None:
            request = iter([feature.request().SerializeToString()])
            for _ in channel.stream_stream(f"/sketchid.v1.{feature.call}")(request):
                pass

        for name, feature in features(server, folder, extractor).items():
            ways = {"grpc": partial(by_grpc, feature), "python": feature.python}
            if feature.command:
                ways["command"] = lambda each=feature: server.run(*each.command())
            service, method = feature.call.split("/")
            if method in CALLS.get(service, "").split():
                ways["web"] = lambda each=feature: web(each.call, each.request())
            if re.search(only, name):
                report[name] = {way: milliseconds(work) for way, work in ways.items()}
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--only", default="", help="a pattern for the features' names")
    parser.add_argument("--model", type=Path, help="default: one trained on synthetic people")
    parser.add_argument("--json", action="store_true")
    options, report = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        model = (options.model or train_small_model(Path(scratch), people=200)).resolve()
        for size in options.sizes:
            (folder := Path(scratch, str(size))).mkdir()
            report[size] = measure(folder, size, model, options.only)
    print(json.dumps({"median_ms": report}, indent=None if options.json else 2))


if __name__ == "__main__":
    main()
