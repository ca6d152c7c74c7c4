"""Find the files that a manifest names, though it was written on another machine."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

from sketchid.records.files import File, files_in_zip

MAX_PATH = 1000
ABSOLUTE = re.compile(r"[A-Za-z]:/|/")


class Locator:
    """Paths are relative to `folder`, in any letter case, and may lead into a zip."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        # What `folder` was called where the manifest was written. It is settled once, so that
        # files of one name in two folders there can never both be taken for one file here.
        self._old_folder = ""
        self._in_folder = lru_cache(16)(lambda path: _by_name(path.iterdir(), lambda f: f.name))
        self._in_zip = cache(lambda path: _by_name(files_in_zip(path), str))

    def locate(self, cell: str) -> File:
        """If there is no such file, the path at which it was expected."""
        text = cell.replace("\\", "/")
        path = self._folder / text
        if len(text) > MAX_PATH:
            return path
        return self._find(path) or (self._moved(text) if ABSOLUTE.match(text) else None) or path

    def _moved(self, text: str) -> File | None:
        starts = [text[: slash.end()] for slash in re.finditer("/+", text)]
        for start in starts:
            if self._old_folder in ("", start.casefold()) and (
                found := self._find(self._folder / text[len(start) :])
            ):
                self._old_folder = start.casefold()
                return found
        return None

    def _find(self, path: Path) -> File | None:
        if path.is_file():
            return path
        path = Path(os.path.normpath(path))
        for parent in path.parents:
            if parent.suffix.lower() == ".zip" and parent.is_file():
                return _choose(self._in_zip(parent), str(path), str)
        return found if (found := self._in_any_case(path)) and found.is_file() else None

    def _in_any_case(self, path: Path) -> Path | None:
        if path.exists():
            return path
        if path == path.parent or not (parent := self._in_any_case(path.parent)):
            return None
        try:
            return _choose(self._in_folder(parent), path.name, lambda each: each.name)
        except OSError:
            return None


def _by_name[F](files: Iterable[F], name: Callable[[F], str]) -> dict[str, list[F]]:
    found: dict[str, list[F]] = {}
    for file in files:
        found.setdefault(name(file).casefold(), []).append(file)
    return found


def _choose[F](files: dict[str, list[F]], wanted: str, name: Callable[[F], str]) -> F | None:
    """Never one of several that fit equally well."""
    alike = files.get(wanted.casefold(), [])
    best = [file for file in alike if name(file) == wanted] or alike
    return best[0] if len(best) == 1 else None
