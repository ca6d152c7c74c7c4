"""The coordinator's own errors. Each message names the cause and the remedy."""


class DeploymentError(Exception):
    """The deployment's folder, or a backup of it, is not as it must be."""


class NotFound(Exception):
    """There is no such record."""


class Busy(Exception):
    """Too many calls of this kind are under way."""
