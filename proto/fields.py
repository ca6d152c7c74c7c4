"""Messages as plain dictionaries."""

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message


def fields_of(message: Message) -> dict[str, Any]:
    """Every field of a flat message, set or not."""
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}


def plain(value: Any, more: Callable[[Message], dict[str, Any]] = lambda _: {}) -> Any:
    """For JSON, so with no bytes. Unlike MessageToDict, it leaves 64-bit numbers as numbers.

    `more` gives further items for each message in it.
    """
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Message):
        return {
            field.name: plain(getattr(value, field.name), more)
            for field in value.DESCRIPTOR.fields
            if field.type != field.TYPE_BYTES
            and (not field.has_presence or value.HasField(field.name))
        } | more(value)
    if hasattr(value, "items"):
        return dict(sorted(value.items()))
    return [plain(each, more) for each in value]
