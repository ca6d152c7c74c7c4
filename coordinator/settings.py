"""TOML files of settings that people edit, each with a note above it."""

import json
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Self

from sketchid.coordinator.errors import DeploymentError

WANTED: dict[Any, str] = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    tuple[str, ...]: 'a list, such as ["one", "two"]',
}


def setting(note: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"note": note})


@dataclass(frozen=True)
class Settings:
    FORMAT: ClassVar[int]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = tomllib.loads(path.read_text("utf-8-sig"))
        except FileNotFoundError:
            raise DeploymentError(
                f"there is no {path}; make a deployment with `sketchid init`, or take the file from"
                " a mirror"
            ) from None
        except ValueError as error:
            raise DeploymentError(f"{path} is not valid TOML ({error}); correct it") from None
        if (found := saved.pop("format", None)) != cls.FORMAT:
            raise DeploymentError(
                f"{path} has format {found}, not {cls.FORMAT}; use the release that wrote it"
            )
        kinds = {each.name: each.type for each in fields(cls)}
        for name, value in saved.items():
            if name not in kinds:
                raise DeploymentError(f"{path}: {name} is not a setting; use {', '.join(kinds)}")
            if _kind(value) != kinds[name]:
                raise DeploymentError(f"{path}: {name} must be {WANTED[kinds[name]]}")
        for each in fields(cls):
            if each.default is MISSING and not saved.get(each.name):
                raise DeploymentError(f"{path}: {each.name} is missing; add it")
        return cls(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()})

    def dumps(self) -> bytes:
        settings = (
            f"# {each.metadata['note']}\n"
            f"{each.name} = {json.dumps(getattr(self, each.name), ensure_ascii=False)}\n"
            for each in fields(self)
        )
        return "\n".join([f"format = {self.FORMAT}\n", *settings]).encode()


def _kind(value: object) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return tuple[str, ...]
    return None if isinstance(value, int) and not 0 <= value < 1 << 31 else type(value)
