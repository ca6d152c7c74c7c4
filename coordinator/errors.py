"""The coordinator's own errors. Each message names the cause and the remedy."""

from sketchid.records.errors import RecordError


class DeploymentError(Exception):
    """The deployment's folder, or a backup of it, is not as it must be."""


class NotFound(Exception):
    """There is no such record, case, lead or user."""


class Busy(Exception):
    """Too many calls of this kind are under way."""


class Denied(Exception):
    """The caller's role or agency may not do this."""


class Unrecognised(Denied):
    """The caller's certificate is no longer good."""


def outcome_after(error: Exception) -> str:
    """How the audit tells of a search or a verification that the error ended."""
    return "refused" if isinstance(error, RecordError) else "failed"
