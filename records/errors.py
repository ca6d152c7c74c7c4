"""The error for a record, a filter or a file of records that cannot be understood."""


class RecordError(ValueError):
    """The message names the cause and the remedy."""
