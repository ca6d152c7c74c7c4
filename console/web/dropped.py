"""An enrollment of files that were dropped on the page, which wait in a private folder."""

import itertools
import os
import shutil
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from werkzeug.security import safe_join

from sketchid.client import Client, ClientError, Hints, Outcome, Patience, RecordError, Refused
from sketchid.client.client import Row
from sketchid.console.tally import KINDS, REJECTS, reject_cells
from sketchid.records.batches import new_batch
from sketchid.records.delimited import Writer
from sketchid.records.export import MANIFEST_SUFFIXES, Export, read_export
from sketchid.records.files import files_below
from sketchid.records.rows import Booking

SHOWN_ROWS = 5
SHOWN_REMARKS = 200


class Dropped:
    """One enrollment at a time. It goes on if the page is closed or locked."""

    def __init__(self, client: Client, scratch: Path) -> None:
        self._client, self._files, self.rejects = client, scratch / "files", scratch / "rejects.csv"
        self._changing, self._stopping = threading.Lock(), threading.Event()
        self._base = self._files
        self._progress: dict[str, Any] = {"running": False}

    def progress(self) -> dict[str, Any]:
        return self._progress.copy()

    def clear(self) -> None:
        with self._changing:
            self._check_idle()
            shutil.rmtree(self._files, ignore_errors=True)
            self.rejects.unlink(missing_ok=True)
            self._progress = {"running": False}

    def add(self, name: str, contents: IO[bytes]) -> None:
        self._check_idle()
        if not name.strip("./") or "\0" in name or not (path := safe_join(str(self._files), name)):
            raise Refused("a file's name cannot be used; rename it")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("wb") as file:
            shutil.copyfileobj(contents, file)

    def sources(self) -> list[str]:
        """The manifests, or else the zips. If there are none, the images and NIST files count."""
        if not self._files.exists():
            raise Refused("no files are waiting; drop them on the page")
        names = [file.relative_to(self._files) for file in files_below(self._files)]
        manifests, zips = (
            [name.as_posix() for name in names if name.suffix.lower() in suffixes]
            for suffixes in (MANIFEST_SUFFIXES, {".zip"})
        )
        return manifests or zips

    def survey(self, source: str, agency: str, hints: Hints) -> dict[str, Any]:
        """How the files are understood. Nothing is sent."""
        export = self._read(source, agency or "any", hints)
        rows = itertools.islice(export.rows, SHOWN_ROWS)
        return {
            "rows": export.count,
            "understood": list(map(self.as_dropped, export.understood)),
            "ignored": export.ignored,
            "first": [row.record.as_text() for row in rows if isinstance(row, Booking)],
        }

    def start(self, source: str, agency: str, hints: Hints, verify: bool) -> None:
        with self._changing:
            export = self._read(source, agency, hints)
            counts = dict.fromkeys([*KINDS, "unknown_age", "noted", "doubted"], 0)
            self._progress = {"running": True, "rows": export.count, "batch": new_batch()}
            self._progress |= {"counts": Counter(counts), "refusals": [], "notes": [], "doubts": []}
            self._progress |= {"trouble": "", "error": ""}
            self._stopping.clear()
            threading.Thread(target=self._run, args=[export, verify], daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def as_dropped(self, text: str) -> str:
        """With paths as the user has them: from the manifest's folder."""
        for folder in self._base, self._files:
            text = text.replace(f"{folder}{os.sep}", "")
        return text.replace(str(self._files), "what was dropped")

    def _check_idle(self) -> None:
        if self._progress["running"]:
            raise Refused("an enrollment is under way; wait for its end, or stop it")

    def _read(self, source: str, agency: str, hints: Hints) -> Export:
        self._check_idle()
        if source not in (self.sources() or [""]):
            raise Refused("that manifest was not dropped; choose another")
        path = self._files / source
        self._base = path.parent if source else path
        return read_export(path, agency or self._client.profile.agency, hints)

    def _run(self, export: Export, verify: bool) -> None:
        progress = self._progress
        patience = Patience(on_trouble=lambda error: progress.update(trouble=str(error)))
        try:
            with closing(Writer(self.rejects, REJECTS)) as rejects:
                batch = progress["batch"]
                for row, outcome in self._client.enroll_rows(
                    export.rows, batch=batch, patience=patience, verify=verify
                ):
                    self._note(row, outcome, rejects)
                    if self._stopping.is_set():
                        break
        except (ClientError, RecordError, OSError) as error:
            progress["error"] = self.as_dropped(str(error))
        finally:
            shutil.rmtree(self._files, ignore_errors=True)
            progress.update(running=False, trouble="")

    def _note(self, row: Row, outcome: Outcome, rejects: Writer) -> None:
        progress, counts = self._progress, self._progress["counts"]
        counts[outcome.kind] += 1
        counts["noted"] += bool(outcome.warnings)
        counts["doubted"] += bool(outcome.doubt)
        progress["trouble"] = ""
        if outcome.kind == "refused":
            rejects.write(map(self.as_dropped, reject_cells(row, outcome)))
        elif isinstance(row, Booking):
            counts["unknown_age"] += row.record.is_of_unknown_age
        remarks = {"refusals": outcome.cause, "notes": ". ".join(outcome.warnings)}
        for name, text in (remarks | {"doubts": outcome.doubt}).items():
            # Doubts are in no file, so all are shown.
            if text and (name == "doubts" or len(progress[name]) < SHOWN_REMARKS):
                progress[name].append(
                    [outcome.record_id, *map(self.as_dropped, (row.origin, text))]
                )
