"""Options that several commands share."""

from pathlib import Path

import click

from sketchid.face.kinds import Kind

PATH = click.Path(path_type=Path)

profile = click.option(
    "--profile", type=PATH, help="The deployment's profile. [default: $SKETCHID_PROFILE]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
model = click.option("--model", type=PATH, required=True, help="A file made by `sketchid train`.")
agency = click.option("--agency", default="", help="The records' owner. [default: the profile's]")
out = click.option("--out", type=PATH, required=True, help="The file to write.")
kind = click.option(
    "--kind",
    type=click.Choice([kind.value for kind in Kind], case_sensitive=False),
    default=Kind.SKETCH.value,
    show_default=True,
    help="What the probes are.",
)
both_ways = click.option(
    "--both-ways",
    is_flag=True,
    help="For a probe that may be mirrored: search its mirror image too.",
)
date_order = click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="Where the dates leave it open."
)
encoding = click.option("--encoding", default="utf-8-sig", help="The manifest's. [default: UTF-8]")
rank = click.argument("rank", type=click.IntRange(1, 10_000))
