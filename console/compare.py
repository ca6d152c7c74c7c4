"""compare."""

from dataclasses import replace
from pathlib import Path

import click

from sketchid.console import options
from sketchid.console.output import check_destination, complain, say, say_json, say_table, track
from sketchid.face.errors import ImageError
from sketchid.face.kinds import Kind
from sketchid.face.regions.names import LANDMARKS, Cutting
from sketchid.records.eyes import parse_eyes
from sketchid.records.faces import read_training_set

NOTICE = "Higher is more alike. These are aids to an examiner, and not an identification."

type Placed = dict[str, tuple[float, float]]


def _placed(_: object, __: object, given: tuple[str, ...]) -> Placed:
    placed = {}
    for each in given:
        try:
            name, point = each.split("=")
            x, y = map(float, point.split(","))
        except ValueError:
            raise click.BadParameter(f"{each!r} is not NAME=X,Y, as in chin=210,480") from None
        placed[name.strip().lower().replace("-", "_")] = x, y
    return placed


@click.command()
@click.argument("paths", metavar="A B", nargs=2, type=options.PATH)
@options.model
@options.kind
@click.option(
    "--extractor",
    "cutting",
    type=click.Choice([each.value for each in Cutting], case_sensitive=False),
    default=Cutting.LANDMARKS.value,
    show_default=True,
    help="Cut regions around their landmarks, or by proportions from the eyes alone.",
)
@click.option("--eyes-a", default="", metavar="X,Y,X,Y", help="Where A's eyes are.")
@click.option("--eyes-b", default="", metavar="X,Y,X,Y")
@click.option(
    "--landmark-a",
    multiple=True,
    callback=_placed,
    metavar="NAME=X,Y",
    help=f"Place one of A's landmarks: {', '.join(LANDMARKS)}. It may be repeated.",
)
@click.option("--landmark-b", multiple=True, callback=_placed, metavar="NAME=X,Y")
@click.option(
    "--reference",
    type=options.PATH,
    help="Score regions by the paper's PCA and SVM, learned from these photos of other people.",
)
@click.option("--sheet", type=options.PATH, metavar="FILE.png", help="Draw each region, labelled.")
@options.as_json
def compare(
    paths: tuple[Path, Path],
    model: Path,
    kind: str,
    cutting: str,
    eyes_a: str,
    eyes_b: str,
    landmark_a: Placed,
    landmark_b: Placed,
    reference: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Compare two photos or sketches, as a whole and in 15 regions. It needs no server.

    The whole score is the one that a search with A would give B.
    """
    from sketchid.face import images, modelfile
    from sketchid.face.extract import Extractor
    from sketchid.face.regions import compare as regions

    if sheet:
        check_destination(sheet, [*paths, model])
    if (landmark_a or landmark_b) and cutting == Cutting.PROPORTIONS:
        raise click.UsageError("proportions use the eyes alone; leave out the landmarks")
    extractor, faces, layouts = Extractor(modelfile.read(model)), [], []
    for path, eyes, placed in zip(paths, (eyes_a, eyes_b), (landmark_a, landmark_b), strict=True):
        try:
            faces.append(found := extractor.find_probe(images.read(path), parse_eyes(eyes)))
            layouts.append(regions.lay_out(found, Cutting(cutting), placed))
        except ImageError as error:
            raise ImageError(f"{path}: {error}") from None
        for warning in found.warnings:
            complain(f"Note: {path}: {warning}.")
    result = regions.compare(extractor.model, layouts[0], layouts[1], Kind(kind))
    if reference:
        from sketchid.face.person import find_people
        from sketchid.face.regions.paper import MOST_REFERENCES

        photos = [(photo, None) for photo, _ in read_training_set(reference)][:MOST_REFERENCES]
        shown = {images.fingerprint(each.image) for each in faces}
        people = find_people(photos, extractor, track)[0]
        others = [each.photo for each in people if each.fingerprints[0] not in shown]
        scores = regions.compare_as_published(layouts[0], layouts[1], others)
        result = replace(result, regions=scores, errors={})
    if as_json:
        say_json(vars(result) | {"notice": NOTICE})
    else:
        matchers = ", ".join(f"{name} {z:.1f}" for name, z in result.matchers.items())
        say(f"Score {result.score:.2f} ({matchers})")
        rows = [
            [
                name.replace("_", " "),
                f"{score:.2f}",
                *([f"{result.errors[name]:.0%}"] if result.errors else []),
            ]
            for name, score in result.regions.items()
        ]
        say_table(["Region", "Score>", "Equal error rate in training>"][: len(rows[0])], rows)
        say(NOTICE)
    if sheet:
        from sketchid.console.region_sheet import save_region_sheet

        save_region_sheet(sheet, [path.name for path in paths], faces, layouts, result, NOTICE)
        complain(f"The sheet is in {sheet}.")
