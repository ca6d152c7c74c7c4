"""Messages as plain dictionaries."""

from typing import Any

from google.protobuf.message import Message


def fields_of(message: Message) -> dict[str, Any]:
    """Every field of a flat message, set or not."""
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}


def plain(value: Any) -> Any:
    """For JSON, so with no bytes. Unlike MessageToDict, it leaves 64-bit numbers as numbers."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Message):
        return {
            field.name: plain(each)
            for field in value.DESCRIPTOR.fields
            if not isinstance(each := getattr(value, field.name), bytes)
            and (not field.has_presence or value.HasField(field.name))
        }
    return dict(sorted(value.items())) if hasattr(value, "items") else list(map(plain, value))
