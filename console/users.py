"""user and policy."""

from dataclasses import replace
from pathlib import Path

import click

from sketchid.client import Client, Profile, Refused
from sketchid.client.profile import profile_path
from sketchid.console import options
from sketchid.console.output import check_destination, say, say_json, say_table
from sketchid.proto.fields import plain

ROLES = ("enroller", "examiner", "auditor", "admin")

address = click.option(
    "--address", metavar="HOST:PORT", help="The server, as they reach it. [default: as you do]"
)
days = click.option(
    "--days", type=click.IntRange(1), help="How long it is good for. [default: 365]"
)


@click.group()
def user() -> None:
    """The people who may use the deployment."""


@user.command()
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)
@click.option("--agency", default="", help="An admin or an auditor may have none. [default: yours]")
@click.option("--out", type=options.PATH, required=True, metavar="PROFILE", help="A new file.")
@days
@address
@options.profile
def add(
    name: str,
    role: str,
    agency: str,
    out: Path,
    days: int | None,
    address: str | None,
    profile: Path | None,
) -> None:
    """Write a profile for one person. Whoever has the file can act as them."""
    _check_new(out)
    with Client(profile) as client:
        _save(client.users.add(name, role, agency, days or 0), out, address)


@user.command()
@click.argument("name", default="")
@click.option("--out", type=options.PATH, metavar="PROFILE", help="A new file. Needed with NAME.")
@days
@address
@options.profile
def renew(
    name: str, out: Path | None, days: int | None, address: str | None, profile: Path | None
) -> None:
    """Renew your own profile in place, or as an admin write a new one for NAME."""
    if out:
        _check_new(out)
    elif name:
        raise click.UsageError("give --out, for the new profile")
    with Client(profile) as client:
        _save(client.users.renew(name, days or 0), out or profile_path(profile), address)


@user.command()
@click.argument("name")
@options.profile
def revoke(name: str, profile: Path | None) -> None:
    """Refuse all of a person's profiles, from their next call on."""
    with Client(profile) as client:
        say(f"Revoked {client.users.revoke(name).name}.")


@user.command("list")
@options.profile
@options.as_json
def list_(profile: Path | None, as_json: bool) -> None:
    """List them, with when their newest profiles expire."""
    with Client(profile) as client:
        users = client.users.all()
    if as_json:
        say_json(plain(users))
        return
    rows = ((u.name, u.role, u.agency, "revoked" if u.revoked else u.expires[:10]) for u in users)
    say_table(["Name", "Role", "Agency", "Until"], rows)


@click.command()
@options.profile
@options.as_json
def policy(profile: Path | None, as_json: bool) -> None:
    """Show the rules in force. They are changed in the deployment's policy.toml."""
    with Client(profile) as client:
        rules = plain(client.users.policy())
    if as_json:
        say_json(rules)
    else:
        say_table(["Rule", "Value"], rules.items())


def _check_new(out: Path) -> None:
    if out.exists():
        raise Refused(f"{out} exists, and may be someone's only profile; name a new file")
    check_destination(out, [])


def _save(profile: Profile, out: Path, address: str | None) -> None:
    replace(profile, address=address or profile.address).save(out)
    say(f"The profile is in {out}, and is good until {profile.expires:%Y-%m-%d}.")
