"""What an enrollment tells its user: each refusal and note, the rejects file, and a summary."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sketchid.client import Outcome
from sketchid.client.client import Row
from sketchid.console.output import complain, plural, say, say_json
from sketchid.proto import NEEDS_REVIEW
from sketchid.records.delimited import Writer
from sketchid.records.rows import COLUMNS, Booking

KINDS = ("enrolled", "updated", "unchanged", "refused")
REJECTS = (*COLUMNS, "cause", "origin")
STANDING_ONLY = 3
# So that one note on every row does not bury the others.
NOTES_OF_A_KIND = 20
PARTICULARS = re.compile(r"'.*'|\".*\"|\d+")


def reject_cells(row: Row, outcome: Outcome) -> list[str]:
    """A row of the rejects file, which can be enrolled once it is mended."""
    return [*(row.cells.get(each, "") for each in COLUMNS), outcome.cause, row.origin]


class Tally:
    def __init__(self, rows: int, batch: str, rejects: Path | None, outcomes: Path | None) -> None:
        self.counts: Counter[str] = Counter()
        self._rows, self._batch = rows, batch
        self._notes: Counter[str] = Counter()
        self._doubted: list[str] = []
        self._unverified = 0
        self._standing = self._unknown_age = 0
        # A new name each time, since someone may be mending the last one.
        self._path: Path | None = rejects or Path(f"rejects-{batch}.csv")
        self._rejects = Writer(rejects, REJECTS) if rejects else None
        headings = "record_id", "outcome", "cause", "notes", "origin"
        self._outcomes = Writer(outcomes, headings) if outcomes else None

    @property
    def exit_status(self) -> int:
        failed = self.counts["refused"] + self._unverified
        return STANDING_ONLY if 0 < failed == self._standing else int(bool(failed))

    def add(self, row: Row, outcome: Outcome) -> None:
        self.counts[outcome.kind] += 1
        self._standing += outcome.standing
        self.report(row, outcome)
        if outcome.doubt:
            complain(f"{outcome.record_id} ({row.origin}): {outcome.doubt}")
            self._doubted += [outcome.record_id] * (outcome.verified == NEEDS_REVIEW)
            self._unverified += outcome.verified != NEEDS_REVIEW
        if outcome.kind == "refused":
            self._reject(reject_cells(row, outcome))
        elif isinstance(row, Booking):
            self._unknown_age += row.record.is_of_unknown_age
        if self._outcomes:
            notes = ". ".join(filter(None, (outcome.doubt, *outcome.warnings)))
            self._outcomes.write(
                [outcome.record_id, outcome.kind, outcome.cause, notes, row.origin]
            )

    def report(self, row: Row, outcome: Outcome) -> None:
        if outcome.cause:
            complain(f"refused {outcome.record_id[:200]} ({row.origin}): {outcome.cause}")
        for warning in outcome.warnings:
            self._notes[kind := PARTICULARS.sub("", warning)] += 1
            if self._notes[kind] <= NOTES_OF_A_KIND:
                complain(f"note on {outcome.record_id} ({row.origin}): {warning}")
            elif self._notes[kind] == NOTES_OF_A_KIND + 1:
                complain("more notes like that one are not shown; --outcomes FILE keeps them all")

    def close(self, as_json: bool, missing: Sequence[str] | None = None) -> None:
        for file in filter(None, (self._rejects, self._outcomes)):
            file.close()
        if not self.counts.total():
            return
        left = self._rows - self.counts.total()
        rejects = str(self._path) if self._rejects and self.counts["refused"] else ""
        if as_json:
            facts = {"standing": self._standing, "unanswered": left, "notes": self._notes.total()}
            facts |= {"unknown_age": self._unknown_age, "unverified": self._unverified}
            where = {
                "batch": self._batch,
                "rejects": rejects,
                "missing": missing,
                "needs_review": self._doubted,
            }
            say_json({kind: self.counts[kind] for kind in KINDS} | facts | where)
            return
        for record_id in missing or ():
            say(f"enrolled, but not in this export: {record_id}")
        summary = ", ".join(f"{self.counts[kind]:,} {kind}" for kind in KINDS)
        say(f"{summary}." + f" {left:,} got no answer; run this again." * bool(left))
        if missing is not None:
            say(f"The export lacks {plural(len(missing), 'enrolled record')}; none was withdrawn.")
        if self._doubted or self._unverified:
            say(
                f"Enrolled, but to be checked: {len(self._doubted):,} that may have the wrong state"
                f" id, and {self._unverified:,} that could not be verified."
            )
        if self._unknown_age:
            say(f"The age at booking is unknown for {plural(self._unknown_age, 'record')}.")
        if self.counts["enrolled"] or self.counts["updated"]:
            say(f"This is batch {self._batch}.")
        if rejects:
            say(f"Mend the refused rows in {rejects}, and enroll that file.")

    def _reject(self, cells: list[str]) -> None:
        if self._path and not self._rejects:
            try:
                self._rejects = Writer(self._path, REJECTS)
            except OSError as error:  # which must not stop the other rows
                complain(f"cannot write {self._path} ({error.strerror}); give --rejects FILE")
                self._path = None
        if self._rejects:
            self._rejects.write(cells)
