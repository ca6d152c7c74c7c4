"""A case as people read it: the disclosure zip, and a lead's report."""

import base64
import hashlib
import json
import zipfile
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from sketchid.client.notices import (
    CHANCE,
    NOTICE,
    describe_chance,
    describe_coverage,
    describe_feeds,
    describe_step,
)
from sketchid.client.results import to_coverage
from sketchid.client.saving import image_suffix
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto.fields import plain

FORMAT = 1


def write_disclosure(items: Iterable[pb.CaseItem], file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:

        def place(picture: bytes) -> str:
            name = f"pictures/{hashlib.sha256(picture).hexdigest()}{image_suffix(picture)}"
            if name not in archive.NameToInfo:
                archive.writestr(name, picture)
            return name

        case = gather(items, place)
        archive.writestr("case.json", json.dumps(case, indent=1), zipfile.ZIP_DEFLATED)
        archive.writestr("report.html", _render(case, is_whole=True), zipfile.ZIP_DEFLATED)


def inline(picture: bytes) -> str:
    """As a URL that holds it."""
    kind = "png" if image_suffix(picture) == ".png" else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}" if picture else ""


def lead_report(items: Iterable[pb.CaseItem]) -> str:
    return _render(gather(items, inline), is_whole=False)


def gather(
    items: Iterable[pb.CaseItem], place: Callable[[bytes], str] = bytes.hex
) -> dict[str, Any]:
    """The case for JSON. `place` keeps a picture, and says where it is."""
    made = datetime.now(UTC).isoformat(timespec="seconds")
    case = {"format": FORMAT, "made": made, "notice": NOTICE, "chance": CHANCE}
    lists: dict[str, list[Any]] = {"composites": [], "searches": [], "leads": [], "events": []}

    def placed(picture: bytes) -> str:
        return place(picture) if picture else ""

    for item in items:
        match item.WhichOneof("item"):
            case "case":
                case |= plain(item.case)
            case "search":
                lists["searches"].append(_search(item.search, placed))
            case "composite":
                lists["composites"].append(_composite(item.composite, placed))
            case "lead":
                lists["leads"].append(plain(item.lead))
            case "event":
                lists["events"].append(plain(item.event))
    return case | {"search_count": case["searches"]} | lists


def _composite(built: pb.BuiltComposite, place: Callable[[bytes], str]) -> dict[str, Any]:
    pictures = {"file": place(built.file), "picks": list(map(place, built.picks))}
    return plain(built) | pictures | {"choices": list(map(describe_step, built.sitting.steps))}


def _search(search: pb.PastSearch, place: Callable[[bytes], str]) -> dict[str, Any]:
    found = plain(search)
    found |= found.pop("response") | {"settings": found.pop("request")}
    found |= {"probe": place(search.request.image), "preview": place(search.preview)}
    for each, other in zip(found["settings"]["more"], search.request.more, strict=True):
        each |= {"probe": place(other.image), "preview": place(other.preview)}
    for each, candidate in zip(found["candidates"], search.response.candidates, strict=True):
        each["portrait"] = place(candidate.portrait)
    if search.response.HasField("coverage"):
        coverage = to_coverage(search.response.coverage)
        found["coverage"]["summary"] = f"{describe_coverage(coverage)} {describe_feeds(coverage)}"
    return found


def _render(case: dict[str, Any], is_whole: bool) -> str:
    import jinja2  # which is slow to import

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["chance"] = describe_chance
    environment.filters["utc"] = lambda time: f"{time[:10]} {time[11:19]} UTC"
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return environment.from_string(template).render(case, is_whole=is_whole)
