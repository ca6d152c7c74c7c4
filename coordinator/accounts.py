"""Add, renew and revoke users. An agency's admin reaches only that agency's."""

from dataclasses import replace
from datetime import timedelta

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from sketchid.cluster.certificates import CLIENT, LIFETIME, certify
from sketchid.coordinator.core import Core
from sketchid.coordinator.errors import Denied, NotFound
from sketchid.coordinator.users import DAYS, Role, User
from sketchid.proto import sketchid_pb2 as pb
from sketchid.records.errors import RecordError
from sketchid.records.record import clean_text, required_text, same

MAX_NAME_BYTES = 64  # X.509's limit


def add_user(core: Core, admin: User, request: pb.AddUserRequest) -> pb.Certificate:
    name, role = required_text("the name", request.user.name), request.user.role.strip().lower()
    if len(name.encode()) > MAX_NAME_BYTES:
        raise RecordError(f"the name has over {MAX_NAME_BYTES} bytes; shorten it")
    if role not in list(Role):
        raise RecordError(f"the role is not recognised; use one of {', '.join(Role)}")
    agency = ""
    if request.user.agency or admin.agency or role in (Role.ENROLLER, Role.EXAMINER):
        agency = core.agency_for(admin, request.user.agency)
    if role == Role.AUDITOR and admin.agency:
        raise Denied("an auditor reads every agency's cases; ask the deployment's admin to add one")
    with core.users.changing:
        # A name is not given to another agency, whose user would be taken for the first one.
        if (known := core.users.named(name)) and (known.serials or not admin.is_of(known.agency)):
            raise RecordError(
                f"there is a user {known.name} already; renew them, or use another name"
            )
        user = User(name, Role(role), agency, request.days or DAYS)
        return _issue(core, "user_add", admin, user, request.public_key)


def renew_user(core: Core, caller: User, request: pb.RenewUserRequest) -> pb.Certificate:
    with core.users.changing:
        is_own = same(request.name or caller.name, caller.name)
        user = _managed(core, caller, request.name) if not is_own else core.users.named(caller.name)
        if not user or not user.serials:
            raise RecordError("that user was revoked; add them again with `sketchid user add`")
        if request.days > user.days and caller.role is not Role.ADMIN:
            raise Denied(f"ask for at most {user.days} days, or ask an admin")
        user = replace(user, days=request.days or user.days)
        return _issue(core, "user_renew", caller, user, request.public_key)


def revoke_user(core: Core, admin: User, request: pb.RevokeUserRequest) -> pb.User:
    with core.users.changing:
        if (user := _managed(core, admin, request.name)).name == admin.name:
            raise RecordError("you cannot revoke yourself; ask another admin")
        return describe(core.users.revoke(admin.as_actor, user))


def list_users(core: Core, caller: User) -> list[pb.User]:
    sees_all = caller.role is Role.AUDITOR
    return [describe(user) for user in core.users.all() if sees_all or caller.is_of(user.agency)]


def describe(user: User) -> pb.User:
    return pb.User(
        name=user.name,
        role=user.role,
        agency=user.agency,
        expires=user.expires,
        revoked=not user.serials,
    )


def _managed(core: Core, admin: User, name: str) -> User:
    if admin.role is not Role.ADMIN:
        raise Denied("only an admin may do this for another user")
    if not (user := core.users.named(clean_text("the name", name))) or not admin.is_of(user.agency):
        raise NotFound("there is no such user; see `sketchid user list`")
    if user.role is Role.AUDITOR and admin.agency:
        raise Denied("only the deployment's admin may renew or revoke an auditor")
    return user


def _issue(core: Core, event: str, by: User, user: User, public_key: str) -> pb.Certificate:
    try:
        key = load_pem_public_key(public_key.encode())
    except ValueError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, ec.EllipticCurvePublicKey) or not isinstance(key.curve, ec.SECP256R1):
        raise RecordError("the public key is not usable; give a P-256 key as PEM")
    if user.days > LIFETIME.days:
        raise RecordError(f"ask for at most {LIFETIME.days} days")
    authority = core.deployment.secrets.authority
    certificate = certify(authority, user.name, key, [CLIENT], (), timedelta(user.days))
    admitted = core.users.admit(event, by.as_actor, user, certificate)
    return pb.Certificate(
        user=describe(admitted), certificate=certificate, ca=authority.certificate
    )
