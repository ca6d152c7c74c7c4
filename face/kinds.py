"""What kind of picture a probe is. The examiner says; it is never guessed."""

from enum import StrEnum


class Kind(StrEnum):
    SKETCH = "sketch"
    PHOTO = "photo"
