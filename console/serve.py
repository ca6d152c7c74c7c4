"""init, serve, node, restore and renew: the commands that work on a machine's own folders."""

from pathlib import Path
from typing import Any

import click

from sketchid.console import options
from sketchid.console.output import plural, progress, say
from sketchid.records.record import required_text

DEFAULT_PORT = 7443
MAX_DEFAULT_SHARDS = 16
SHARDS = click.IntRange(1, 256)


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--authority", required=True, help="The law or policy under which searches are made.")
@options.model
@click.option("--shards", type=SHARDS, help="[default: one for each core, up to 16]")
@click.option(
    "--replicas",
    type=click.IntRange(1, 5),
    default=2,
    show_default=True,
    help="Copies of each shard, where there are that many nodes.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="For gRPC. 0 picks a free one.",
)
@click.option("--listen", default="127.0.0.1", show_default=True, help="The address for gRPC.")
@click.option(
    "--ray-head",
    default="",
    metavar="HOST:PORT",
    help="Use a cluster of nodes, and not embedded Ray.",
)
@click.option("--key-file", type=options.PATH, help="Keep the keys here, and not in DIR.")
def init(folder: Path, **settings: Any) -> None:
    """Make a deployment in DIR: its settings, certificates, keys and admin.profile."""
    create_deployment(folder, **settings)
    say(f"Made a deployment in {folder}. Next:")
    if settings["ray_head"]:
        say(f"  sketchid node {folder / 'cluster.key'} ...  # on each machine; see its --help")
    say(f"  sketchid serve {folder}")
    say(f"  export SKETCHID_PROFILE={folder / 'admin.profile'}")
    key_file = settings["key_file"] or folder / "secrets.json"
    say(f"Keep a copy of {key_file} elsewhere: no backup can be restored without it.")


def create_deployment(
    folder: Path,
    authority: str,
    model: Path,
    shards: int | None,
    port: int,
    replicas: int = 1,
    key_file: Path | None = None,
    **network: Any,
) -> None:
    from joblib import cpu_count

    from sketchid.cluster.placement import Placement
    from sketchid.coordinator.config import Config, free_port
    from sketchid.coordinator.deployment import Deployment
    from sketchid.coordinator.policy import Policy
    from sketchid.face import arrayfile, modelfile

    data = modelfile.read(model)
    models = {arrayfile.identify(data): modelfile.loads(data).template_bytes}
    port = port or free_port()
    keys = str(key_file.absolute()) if key_file else ""
    config = Config(port, free_port(port + 1), key_file=keys, **network)
    policy = Policy(required_text("the authority", authority))
    placement = Placement.empty(shards or min(cpu_count(), MAX_DEFAULT_SHARDS), replicas, models)
    Deployment(folder).create(config, policy, data, placement)


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
def serve(folder: Path) -> None:
    """Run the coordinator for DIR, in the foreground, until Ctrl-C or SIGTERM."""
    from sketchid.coordinator.deployment import Deployment
    from sketchid.coordinator.logs import start_logging

    deployment = Deployment(folder)
    deployment.admit_to_cluster()
    from sketchid.coordinator import server

    start_logging()
    server.serve(deployment)


@click.command()
@click.argument("key_file", metavar="CLUSTER_KEY", type=options.PATH)
@click.option("--name", required=True, help="The node's name, the same every time.")
@click.option("--data", type=options.PATH, required=True, help="A folder on this machine's disk.")
@click.option("--head", is_flag=True, help="Be Ray's head, at the address that the key names.")
@click.option("--cores", type=click.IntRange(1), help="[default: all]")
def node(key_file: Path, name: str, data: Path, head: bool, cores: int | None) -> None:
    """Make this machine a node of a cluster, in the foreground.

    CLUSTER_KEY is a copy of the cluster.key that `init --ray-head` wrote.
    """
    from joblib import cpu_count

    from sketchid.cluster.membership import ClusterKey, claim_node_folder
    from sketchid.coordinator.logs import start_logging

    key = ClusterKey.load(key_file)
    with claim_node_folder(data, name):
        key.admit(data / "tls")
        from sketchid.cluster.runtime import run_node

        start_logging()
        run_node(key.head, head, name, data, cores or cpu_count())


@click.command()
@click.argument("file", type=options.PATH)
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--shards", type=SHARDS, help="[default: as in the backup]")
@click.option(
    "--history",
    type=options.PATH,
    help="The old folder or a mirror of it, for its audit and expungements.",
)
@click.option(
    "--no-later-history",
    is_flag=True,
    help="No audit or expungement later than the backup's survives.",
)
@click.option("--key-file", type=options.PATH, help="[default: DIR's, or where it was then]")
def restore(
    file: Path,
    folder: Path,
    shards: int | None,
    key_file: Path | None,
    history: Path | None,
    no_later_history: bool,
) -> None:
    """Make DIR's gallery what it was in a backup, while DIR is not being served.

    Records enrolled since are dropped. The audit and expungements are never rolled back.
    """
    from sketchid.coordinator.archive import Archive
    from sketchid.coordinator.deployment import Deployment
    from sketchid.coordinator.recovery import check_target, key_files, unpack_files

    archive = Archive(file, [key_file] if key_file else key_files(folder, history))
    deployment = Deployment(folder)
    check_target(archive, deployment, history, no_later_history)
    deployment.make_folder()
    with deployment.claimed():
        unpack_files(archive, deployment, history)
        deployment.admit_to_cluster()
        from sketchid.coordinator.restore import restore_records

        saved = archive.manifest["records"]
        with progress("Restoring", saved) as advance:
            restored = restore_records(archive, deployment, shards, advance)
    say(f"Restored {plural(restored, 'record')} to {folder}; {saved - restored:,} stay expunged.")


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
def renew(folder: Path) -> None:
    """Renew the server's certificates and write a new admin.profile, while DIR is not being served.

    Earlier copies of admin.profile stop working. Other users' profiles stay good.
    """
    from sketchid.coordinator.deployment import Deployment

    (deployment := Deployment(folder)).renew()
    say(f"Renewed the certificates, and wrote {deployment.profile_file}.")
