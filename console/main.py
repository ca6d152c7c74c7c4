"""The `sketchid` command: its subcommands, and how an error ends one."""

import io
import os
import sys

import click

# First, since it sets what gRPC reads when it is imported.
import sketchid.cluster  # noqa: F401  # isort: skip

from sketchid.client import ClientError
from sketchid.cluster.errors import ClusterError
from sketchid.console import (
    audit,
    cases,
    compare,
    composites,
    demo,
    enroll,
    evaluate,
    expunge,
    models,
    operate,
    records,
    retrain,
    search,
    serve,
    status,
    users,
    verify,
    workbench,
)
from sketchid.console.output import complain
from sketchid.coordinator.errors import DeploymentError
from sketchid.face.errors import FaceError
from sketchid.records.errors import RecordError
from sketchid.shard.errors import StoreError

EXPECTED = (ClientError, ClusterError, DeploymentError, FaceError, RecordError, StoreError)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sketchid")
def cli() -> None:
    """Search booking photos with a witness's composite, for leads that an examiner reviews."""


for command in (
    demo.demo,
    demo.sample,
    models.fetch_models,
    models.train,
    evaluate.evaluate,
    serve.init,
    serve.serve,
    serve.node,
    serve.restore,
    serve.renew,
    status.status,
    enroll.enroll,
    records.records,
    expunge.expunge,
    expunge.receipt,
    search.search,
    verify.verify,
    compare.compare,
    workbench.workbench,
    composites.train_composites,
    composites.composite,
    retrain.retrain,
    operate.cluster,
    operate.check,
    operate.backup,
    cases.case,
    cases.lead,
    users.user,
    users.policy,
    audit.audit,
):
    cli.add_command(command)


def main() -> None:
    os.umask(0o077)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a redirected one a narrow encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="sketchid")
    except EXPECTED as error:
        complain(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        complain(
            f"error: {error.filename or 'a file'}: {error.strerror}; check the path and the disk"
        )
        sys.exit(1)
