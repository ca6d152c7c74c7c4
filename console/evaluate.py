"""evaluate."""

from pathlib import Path

import click

from sketchid.console import options
from sketchid.console.output import check_destination, complain, say, say_json, say_table, track
from sketchid.face.kinds import Kind
from sketchid.records.dates import Order
from sketchid.records.faces import read_gallery, read_probes
from sketchid.records.record import Record
from sketchid.records.table import Hints


class SeveralGalleries(click.Command):
    """Lets `--gallery` take every path up to the next option."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for argument in args:
            if spelt_out[-2:-1] == ["--gallery"] and not argument.startswith("-"):
                spelt_out.append("--gallery")
            spelt_out.append(argument)
        return super().parse_args(context, spelt_out)


@click.command(cls=SeveralGalleries)
@click.option(
    "--gallery",
    "galleries",
    type=options.PATH,
    multiple=True,
    required=True,
    help="One or more manifests or folders, as for enroll.",
)
@click.option("--probes", type=options.PATH, required=True, help="A CSV of image and record_id.")
@options.model
@options.kind
@options.both_ways
@click.option(
    "--cross-validate",
    is_flag=True,
    help="For each fold, train a model like this one on the other folds' probes and mates.",
)
@click.option(
    "--regions", is_flag=True, help="Report each facial region's equal error rate instead."
)
@click.option("--report", "page", type=options.PATH, metavar="FILE.html", help="With plots.")
@options.date_order
@options.encoding
@options.as_json
def evaluate(
    galleries: tuple[Path, ...],
    probes: Path,
    model: Path,
    kind: str,
    both_ways: bool,
    cross_validate: bool,
    regions: bool,
    page: Path | None,
    date_order: Order | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Measure a model's errors, with probes whose mates are known. One with no face is a miss."""
    from sketchid.console import evaluation_page, witness
    from sketchid.console.evaluation_report import Report
    from sketchid.face import modelfile, trials
    from sketchid.face.extract import Extractor
    from sketchid.shard.disk import replace_file

    if regions and (page or cross_validate or both_ways):
        raise click.UsageError("--regions is a report of its own; leave out the other options")
    if page:
        check_destination(page, [*galleries, probes, model])
    extractor = Extractor(modelfile.read(model))
    gallery = read_gallery(galleries, Hints(encoding, date_order))
    records = [booking.record for booking in gallery]
    protocol = trials.Protocol(
        [trials.Photo(booking.image, _person(booking.record)) for booking in gallery],
        [trials.Question(*probe) for probe in read_probes(probes, gallery, encoding)],
        Kind(kind),
        both_ways,
        witness.filters(records),
    )
    if regions:
        from sketchid.console.region_report import report_regions

        report_regions(extractor, protocol, as_json)
        return
    results = (trials.cross_validate if cross_validate else trials.run)(extractor, protocol, track)
    about = {
        "model_id": extractor.model_id,
        "kind": kind,
        "both_ways": both_ways,
        "cross_validated": cross_validate,
        "warnings": extractor.model.warnings(protocol.kind),
    }
    report = Report(about, protocol, results, witness.groupings(records))
    for each in results.skipped_photos.values():
        complain(f"left out of the gallery: {each.path}: {each.cause}")
    for each in results.skipped_probes.values():
        complain(f"counted as a miss: {each.path}: {each.cause}")
    for warning in report.warnings():
        complain(f"Note: {warning}.")
    if as_json:
        say_json(report.as_json())
    else:
        say(report.summary())
        for section in report.sections():
            say("")
            say(f"{section.title}. {section.note}")
            say_table(section.headings, section.rows)
    if page:
        replace_file(page, evaluation_page.render(report).encode())
        complain(f"The report is in {page}.")


def _person(record: Record) -> str:
    return f"person {record.person_id}" if record.person_id else f"record {record.record_id}"
