"""The record ids that an export has given so far. They are on disk, so that memory stays flat."""

import sqlite3
import weakref


class Roll:
    def __init__(self) -> None:
        # With no name it is a temporary file, which is gone once it is closed.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE roll (id PRIMARY KEY, contents, origin) WITHOUT ROWID")
        weakref.finalize(self, self._db.close)

    def add(self, record_id: str, contents: int | None, origin: str) -> str:
        """Return the origin of an earlier row with this id and other contents, if there is one.

        A row that was refused has no `contents`, and gives way to any other.
        """
        key, place = (text.encode(errors="replace") for text in (record_id, origin))
        [(first, first_place)] = self._db.execute(
            "INSERT INTO roll VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET"
            " contents = coalesce(contents, ?2), origin = iif(contents IS NULL, ?3, origin)"
            " RETURNING contents, origin",
            (key, contents, place),
        )
        return "" if contents in (first, None) else first_place.decode()

    def __contains__(self, record_id: str) -> bool:
        return any(self._db.execute("SELECT 1 FROM roll WHERE id = ?", [record_id.encode()]))
