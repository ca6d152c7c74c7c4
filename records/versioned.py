"""JSON files that carry their format's version."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def dumps(version: int, fields: Mapping[str, object]) -> bytes:
    return json.dumps({"format": version, **fields}, indent=1).encode()


@contextmanager
def opened(path: Path, version: int, error: type[Exception], cause: str) -> Iterator[Any]:
    """The other fields. If they are not as the block expects, `cause` follows the file's name."""
    try:
        fields = json.loads(path.read_bytes())
        if (found := fields["format"]) != version:
            raise error(f"{path} has format {found}, not {version}; upgrade sketchid")
        del fields["format"]
        yield fields
    except PermissionError:
        raise error(f"{path} is another user's; run this as its owner") from None
    except OSError, ValueError, KeyError, TypeError:
        raise error(f"{path} {cause}") from None
