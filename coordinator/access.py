"""Who may call what. A call that is not in the table is refused to everyone."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sketchid.coordinator.errors import Denied
from sketchid.coordinator.users import Role, User

ENROLLERS = {Role.ENROLLER, Role.ADMIN}
EXAMINERS = {Role.EXAMINER, Role.ADMIN}
AUDITORS = {Role.AUDITOR, Role.ADMIN}
READERS = EXAMINERS | AUDITORS
ADMINS = {Role.ADMIN}
EVERYONE = set(Role)


class Rule(NamedTuple):
    """`room` is the kind of call that it counts as. What is `wide` is not for an agency's admin."""

    roles: set[Role]
    room: str = "other"
    wide: bool = False


RULES = {
    "Examination/Search": Rule(EXAMINERS, "search"),
    "Examination/Verify": Rule(EXAMINERS | ENROLLERS, "search"),
    "Examination/Preview": Rule(EXAMINERS),
    "Examination/Count": Rule(EXAMINERS),
    "Composites/Evolve": Rule(READERS),
    "Composites/SaveComposite": Rule(EXAMINERS),
    "Composites/OpenComposite": Rule(READERS),
    "Composites/InstallFaces": Rule(ADMINS, "retrain", wide=True),
    "Cases/ListCases": Rule(READERS),
    "Cases/OpenCase": Rule(READERS),
    "Cases/OpenSearch": Rule(READERS),
    "Cases/Compare": Rule(READERS),
    "Cases/ViewPhoto": Rule(READERS),
    "Cases/NameReviewer": Rule(EXAMINERS),
    "Cases/MarkLead": Rule(EXAMINERS),
    "Cases/ReviewLead": Rule(EXAMINERS),
    "Cases/ListLeads": Rule(READERS),
    "Cases/ReportLead": Rule(READERS),
    "Enrollment/Enroll": Rule(ENROLLERS, "enrollment"),
    "Enrollment/Offer": Rule(ENROLLERS, "enrollment"),
    "Enrollment/ListRecords": Rule(ENROLLERS, "enrollment"),
    "Enrollment/Withdraw": Rule(ENROLLERS),
    "Enrollment/Share": Rule(ENROLLERS),
    "Enrollment/Expunge": Rule(ENROLLERS),
    "Enrollment/GetReceipt": Rule(ENROLLERS | AUDITORS),
    "Governance/AddUser": Rule(ADMINS),
    "Governance/RenewUser": Rule(EVERYONE),
    "Governance/RevokeUser": Rule(ADMINS),
    "Governance/ListUsers": Rule(AUDITORS),
    "Governance/GetPolicy": Rule(EVERYONE),
    "Governance/GetCaller": Rule(EVERYONE),
    "Audit/VerifyAudit": Rule(AUDITORS),
    "Audit/ReadAudit": Rule(AUDITORS, wide=True),
    "Audit/ReportYear": Rule(AUDITORS, wide=True),
    "Operations/Status": Rule(EVERYONE),
    "Operations/Resize": Rule(ADMINS, wide=True),
    "Operations/Drain": Rule(ADMINS, wide=True),
    "Operations/Retrain": Rule(ADMINS, "retrain", wide=True),
    "Operations/Check": Rule(ADMINS, "check", wide=True),
    "Operations/Backup": Rule(ADMINS, "backup", wide=True),
    "Health/Check": Rule(EVERYONE),
    "Health/Watch": Rule(EVERYONE),
    "ServerReflection/ServerReflectionInfo": Rule(EVERYONE),
}


def permit(user: User, call: str) -> Rule:
    rule = RULES.get(call, Rule(set()))
    if user.role not in rule.roles:
        needed = " or ".join(sorted(rule.roles)) or "nobody"
        raise Denied(f"an {user.role} may not call {call}; it is for the role {needed}")
    if rule.wide and user.role is Role.ADMIN and user.agency:
        raise Denied(f"{call} reaches beyond {user.agency}; ask the deployment's admin")
    return rule


def calls_of(user: User) -> Iterator[str]:
    for call in RULES:
        with suppress(Denied):
            permit(user, call)
            yield call
