"""The `sketchid` command: its subcommands, and how an error ends one."""

import io
import os
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

# First, since it sets what gRPC reads when it is imported.
import sketchid.cluster  # noqa: F401  # isort: skip

from sketchid.client import ClientError
from sketchid.cluster.errors import ClusterError
from sketchid.console.output import complain
from sketchid.coordinator.errors import DeploymentError
from sketchid.face.errors import FaceError
from sketchid.records.errors import RecordError
from sketchid.shard.errors import StoreError

EXPECTED = (ClientError, ClusterError, DeploymentError, FaceError, RecordError, StoreError)


# Each module of this package, and its commands.
MODULES = {
    "audit": "audit",
    "cases": "case",
    "compare": "compare",
    "composites": "composite train-composites",
    "demo": "demo",
    "enroll": "enroll",
    "evaluate": "evaluate",
    "expunge": "expunge receipt",
    "leads": "lead",
    "models": "fetch-models train",
    "operate": "backup check cluster",
    "records": "records",
    "retrain": "retrain",
    "sample": "sample",
    "search": "search",
    "serve": "init node renew restore serve",
    "status": "status",
    "users": "policy user",
    "verify": "verify",
    "workbench": "workbench",
}


class Commands(UserDict[str, Any]):
    """It holds each command's module by name, and imports only the one that is run."""

    def __getitem__(self, name: str) -> click.Command:
        return getattr(import_module(f"sketchid.console.{self.data[name]}"), name.replace("-", "_"))


@click.group(
    commands=Commands({name: home for home, names in MODULES.items() for name in names.split()}),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="sketchid")
def cli() -> None:
    """Search booking photos with a witness's composite, for leads that an examiner reviews."""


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
