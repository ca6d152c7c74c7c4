"""search."""

import sys
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path

import click

from sketchid.client import Client, ClientError, Refused, SearchResult, parse_filter
from sketchid.console import options
from sketchid.console.listing import show_search
from sketchid.console.output import complain, say_json
from sketchid.face.occlusion.names import UNCOVERED, ZONES, Rerank
from sketchid.records.eyes import parse_eyes
from sketchid.records.record import required_text

SHEET_CANDIDATES = 50


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option("--case", required=True, help="The case number.")
@click.option("--offense", required=True, help="The offense under investigation.")
@click.option(
    "--top", type=click.IntRange(1, 10_000), help="How many people to list. [default: 50]"
)
@click.option("--sex", default="", help="female or male.")
@click.option("--race", default="", help="asian, black, hispanic, indigenous, white or other.")
@click.option("--age", default="", metavar="FROM-TO", help="On the date of the offense.")
@click.option("--offense-date", default="", metavar="YYYY-MM-DD", help="Needed with --age.")
@click.option(
    "--agency", "agencies", multiple=True, help="Search only its records. It may be repeated."
)
@click.option(
    "--component",
    "components",
    multiple=True,
    metavar="NAME",
    help="Let only these count: sift, mlbp, texture, eyes, nose or mouth. It may be repeated.",
)
@click.option(
    "--fuse", is_flag=True, help="The images are of one suspect: make one search of them."
)
@click.option(
    "--eyes",
    multiple=True,
    metavar="X,Y,X,Y",
    help="Where the eyes are. Give it once for each image, with 'auto' to have them found.",
)
@options.kind
@click.option(
    "--occluded", is_flag=True, help="IMAGE is a photo with sunglasses, a scarf or a mask."
)
@click.option(
    "--covered",
    metavar="PARTS",
    default="",
    help=f"With --occluded: some of {','.join(ZONES)}; or {UNCOVERED}. [default: as found]",
)
@click.option(
    "--rerank",
    type=click.Choice([each.value for each in Rerank], case_sensitive=False),
    help="With --occluded: how the first 200 are ordered again. [default: visible]",
)
@options.both_ways
@click.option(
    "--allow-partial", is_flag=True, help="Accept a list that leaves out unreachable shards."
)
@click.option(
    "--sheet",
    type=options.PATH,
    metavar="FILE.png",
    help="Draw each probe beside its first 50 candidates.",
)
@options.profile
@options.as_json
def search(
    images: tuple[str, ...],
    case: str,
    offense: str,
    top: int | None,
    agencies: tuple[str, ...],
    components: tuple[str, ...],
    fuse: bool,
    eyes: tuple[str, ...],
    kind: str,
    occluded: bool,
    covered: str,
    rerank: str | None,
    both_ways: bool,
    allow_partial: bool,
    sheet: Path | None,
    profile: Path | None,
    as_json: bool,
    **witness: str,
) -> None:
    """Rank the gallery's people by likeness to each IMAGE. Every search is recorded.

    A filter keeps the records for which sex, race or birth date is unknown.
    """
    case, offense = required_text("--case", case), required_text("--offense", offense)
    wanted = parse_filter(**witness)
    if eyes and len(eyes) != len(images):
        raise Refused("give --eyes once for each image, with 'auto' where they are to be found")
    positions = [None if each.lower() == "auto" else parse_eyes(each) for each in eyes]
    composites = list(zip_longest(images, positions))
    searches = [composites] if fuse else [[each] for each in composites]
    if sheet and not sheet.parent.is_dir():
        raise Refused(f"there is no folder {sheet.parent} for the sheet; make it first")
    if sheet and any(sheet.resolve() == Path(image).resolve() for image in images):
        raise Refused("the sheet would overwrite a probe; give it another name")
    failed, fatal = False, None
    with Client(profile) as client:
        for number, ((image, its_eyes), *more) in enumerate(searches, 1):
            try:
                if fatal:  # the rest would only wait for the same end
                    raise fatal
                result = client.search(
                    image,
                    *more,
                    case=case,
                    offense=offense,
                    top=top,
                    filter=wanted,
                    kind=kind,
                    occluded=occluded,
                    covered=covered.replace(",", " ").split(),
                    rerank=rerank or "",
                    both_ways=both_ways,
                    allow_partial=allow_partial,
                    eyes=its_eyes,
                    agencies=agencies,
                    components=[name for each in components for name in each.split(",")],
                    portraits=SHEET_CANDIDATES if sheet else 0,
                )
            except ClientError as error:
                if as_json:
                    say_json({"probe": image, "error": str(error)})
                if error is not fatal:
                    complain(f"error: {image}: {error}")
                failed, fatal = True, None if isinstance(error, Refused) else error
                continue
            (show_json if as_json else show_search)(image, result)
            if sheet:
                from sketchid.console.sheet import save_sheet

                path = sheet.with_stem(f"{sheet.stem}-{number}") if len(searches) > 1 else sheet
                save_sheet(path, f"Case {case}", result)
                complain(f"The sheet is in {path}.")
    sys.exit(failed)


def show_json(probe: str, result: SearchResult) -> None:
    candidates = [
        {"rank": each.rank}
        | each.record.as_text()
        | {
            "score": each.score,
            "chance": each.chance,
            "matchers": each.matchers,
            "mirrored": each.mirrored,
            "other_bookings": [other.as_text() for other in each.other_bookings],
        }
        | (
            {"first_rank": each.first_rank, "second_score": each.second_score}
            if each.first_rank
            else {}
        )
        for each in result.candidates
    ]
    say_json(
        {
            "probe": probe,
            "search_id": result.search_id,
            "model_id": result.model_id,
            "coverage": asdict(result.coverage),
            "warnings": result.warnings,
            "covered": result.covered,
            "notice": result.notice,
            "candidates": candidates,
        }
    )
