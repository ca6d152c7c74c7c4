"""The people who may call. The audit is their register, so no restore undoes a revocation."""

import threading
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache

from cryptography import x509
from cryptography.x509.oid import NameOID

from sketchid.coordinator.errors import Denied, Unrecognised
from sketchid.coordinator.journal import Entry, Journal
from sketchid.records.errors import RecordError
from sketchid.records.record import clean_text, same

DAYS = 365
EXPIRY_WARNING = timedelta(days=30)


class Role(StrEnum):
    ENROLLER = "enroller"
    EXAMINER = "examiner"
    AUDITOR = "auditor"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    """With no `agency`, one of the whole deployment. `serials` is empty once they are revoked."""

    name: str
    role: Role
    agency: str
    days: int = DAYS
    expires: str = ""
    serials: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def as_actor(self) -> dict[str, str]:
        """How an audit entry says who acted."""
        return {"user": self.name, "user_agency": self.agency}

    def is_of(self, agency: str) -> bool:
        return not self.agency or same(self.agency, agency)

    def acting_for(self, agency: str) -> str:
        """The agency that a request names, or else the user's own."""
        if not (agency := clean_text("the agency", agency) or self.agency):
            raise RecordError("this profile is of no one agency; give --agency")
        if not self.is_of(agency):
            raise Denied(f"this profile is of {self.agency}, and cannot act for {agency}")
        return agency


class Users:
    """Hold `changing` from a check to the change that depends on it."""

    def __init__(self, audit: Journal) -> None:
        self._audit = audit
        self.changing = threading.Lock()
        self._by_name: dict[str, User] = {}
        for entry in audit.entries("user_add", "user_renew", "user_revoke"):
            self._apply(entry)

    def all(self) -> list[User]:
        return [user for _, user in sorted(self._by_name.items())]

    def named(self, name: str) -> User | None:
        return self._by_name.get(name.casefold())

    def holder(self, certificate: bytes) -> User:
        """TLS has checked the certificate, but perhaps long ago, and knows of no revocation."""
        name, serial, expires = facts_of(certificate)
        if not (user := self.named(name)) or serial not in user.serials:
            raise Unrecognised(
                f"the profile of {name} was revoked or is unknown here; ask an admin for a new one"
            )
        if expires <= datetime.now(UTC):
            raise Unrecognised(
                f"the profile of {name} has expired; ask an admin to run `sketchid user renew`"
            )
        return user

    def admit(self, event: str, by: dict[str, str], user: User, certificate: str) -> User:
        """`event` is user_add, which ends any earlier certificates, or user_renew."""
        _, serial, expires = facts_of(certificate.encode())
        traits = {"name": user.name, "role": user.role, "agency": user.agency, "days": user.days}
        ends = expires.isoformat(timespec="seconds")
        return self._apply(self._audit.append(event, **by, **traits, serial=serial, expires=ends))

    def revoke(self, by: dict[str, str], user: User) -> User:
        return self._apply(self._audit.append("user_revoke", **by, name=user.name))

    def _apply(self, entry: Entry) -> User:
        before = self.named(entry["name"]) or User(entry["name"], Role.EXAMINER, "")
        if entry["event"] == "user_revoke":
            user = replace(before, serials=frozenset())
        else:
            kept = before.serials if entry["event"] == "user_renew" else frozenset()
            traits = entry["name"], Role(entry["role"]), entry["agency"], entry["days"]
            user = User(*traits, entry["expires"], kept | {entry["serial"]})
        self._by_name[user.name.casefold()] = user
        return user


@lru_cache(4096)
def facts_of(certificate: bytes) -> tuple[str, str, datetime]:
    """Its holder's name, its serial number and its end."""
    parsed = x509.load_pem_x509_certificate(certificate)
    [name] = parsed.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    return str(name.value), f"{parsed.serial_number:x}", parsed.not_valid_after_utc
