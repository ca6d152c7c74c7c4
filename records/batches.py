"""The names of imports."""

import secrets
from datetime import UTC, datetime


def new_batch() -> str:
    """It sorts by time, and may be part of a file's name."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"
