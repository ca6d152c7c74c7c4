"""Flat messages as plain dictionaries."""

from typing import Any

from google.protobuf.message import Message


def fields_of(message: Message) -> dict[str, Any]:
    """Every field, set or not, and with 64-bit numbers left as numbers, unlike MessageToDict."""
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}
