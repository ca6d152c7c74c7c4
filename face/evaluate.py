"""Hit rates by rank, by brute force over the same templates and scores that a search uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from sketchid.face import images
from sketchid.face.align import Face
from sketchid.face.errors import ImageError, Skipped
from sketchid.face.extract import Extractor
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.template import Probe, unpack

Encoded = TypeVar("Encoded")


@dataclass(frozen=True)
class Labelled:
    """An image of `person`. A probe's mates are the gallery's images of the same person."""

    path: Path
    person: str


@dataclass(frozen=True)
class Evaluation:
    """`ranks` has each probe's mate's rank, or None if the probe or all its mates were skipped."""

    gallery_size: int
    ranks: list[int | None]
    skipped_photos: list[Skipped]
    skipped_probes: list[Skipped]

    def hit_rate(self, rank: int) -> float:
        return sum(found is not None and found <= rank for found in self.ranks) / len(self.ranks)


def evaluate(
    extractor: Extractor,
    gallery: Sequence[Labelled],
    probes: Sequence[Labelled],
    track: Track = untracked,
) -> Evaluation:
    """Rank people by their best photo. Among equal scores the earlier in `gallery` is first."""

    def encode_all(
        items: Sequence[Labelled], encode: Callable[[Face], Encoded], title: str
    ) -> list[Encoded | Skipped]:
        def one(item: Labelled) -> Encoded | Skipped:
            try:
                return encode(extractor.find(images.read(item.path)).face)
            except ImageError as error:
                return Skipped(item.path, str(error))

        return map_parallel(one, items, title, track)

    model = extractor.model
    templates = encode_all(gallery, model.template, "Gallery")
    usable = {row: data for row, data in enumerate(templates) if isinstance(data, bytes)}
    packed = np.frombuffer(b"".join(usable.values()), np.uint8)
    codes = unpack(packed).reshape(len(usable), 2 * model.template_bytes)
    numbers: dict[str, int] = {}
    people = np.array([numbers.setdefault(gallery[row].person, len(numbers)) for row in usable])

    def rank(probe: Probe | Skipped, person: str) -> int | None:
        if isinstance(probe, Skipped) or person not in numbers:
            return None
        ranked = people[np.argsort(-probe.dots(codes), kind="stable")]
        return len(set(ranked[: np.argmax(ranked == numbers[person])].tolist())) + 1

    encoded = encode_all(probes, model.probe, "Probes")
    return Evaluation(
        len(usable),
        [rank(probe, item.person) for probe, item in zip(encoded, probes, strict=True)],
        [item for item in templates if isinstance(item, Skipped)],
        [item for item in encoded if isinstance(item, Skipped)],
    )
