"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

profile = click.option(
    "--profile", type=PATH, help="The deployment's profile. [default: $SKETCHID_PROFILE]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
model = click.option("--model", type=PATH, required=True, help="A file made by `sketchid train`.")
agency = click.option("--agency", required=True, help="The agency that owns the records.")
