"""What can go wrong with a store. No message holds anything about a person."""


class StoreError(Exception):
    """The message names the cause and the remedy."""


class StoreLost(StoreError):
    """The store is missing or damaged, so it must be rebuilt from another copy."""


class DiskFull(StoreError):
    """A write was refused whole. The store is as it was."""
