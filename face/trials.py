"""Search a gallery with labelled probes, by brute force over the scores that a search gives."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sketchid.face import images, modelfile
from sketchid.face.align import Face
from sketchid.face.arrays import Array
from sketchid.face.errors import ImageError, ModelError, Skipped
from sketchid.face.extract import Extractor
from sketchid.face.files import File
from sketchid.face.kinds import Kind
from sketchid.face.parallel import Track, map_parallel, untracked
from sketchid.face.person import find_people
from sketchid.face.template import Probe, codes_of
from sketchid.face.train import train_like

FOLDS = 5
LISTED = 50  # a search's usual length
# Impostors are counted, not kept. Bin n holds the scores from EDGES[n] on.
EDGES = np.arange(-2000, 8001) / 200

# Gives, for a mate's row, which rows a witness who was right would keep.
type Keep = Callable[[int], Array]


class Photo(NamedTuple):
    path: File
    person: str


class Question(NamedTuple):
    """A probe, and the gallery row of a photo of the same person. All theirs are its mates."""

    path: File
    mate: int


@dataclass(frozen=True)
class Protocol:
    gallery: Sequence[Photo]
    probes: Sequence[Question]
    kind: Kind = Kind.SKETCH
    both_ways: bool = False
    filters: Mapping[str, Keep] = field(default_factory=dict)

    def fold(self, probe: Question) -> int:
        return hashlib.sha256(self.gallery[probe.mate].person.encode()).digest()[0] % FOLDS


@dataclass(frozen=True)
class Trial:
    """One search. Ranks are infinite and scores are minus infinity for what was not found.

    `rival` is the best score of anyone else, and `listed` has the others' rows in the list.
    `filtered` gives the rank, and the share of the gallery kept, under each filter.
    """

    rank: float = np.inf
    score: float = -np.inf
    rival: float = -np.inf
    listed: tuple[int, ...] = ()
    filtered: Mapping[str, tuple[float, float]] = field(default_factory=dict)


@dataclass
class Results:
    """`trials` and `skipped_probes` are by probe number; the rest, by gallery row."""

    trials: dict[int, Trial] = field(default_factory=dict)
    impostors: Array = field(default_factory=lambda: np.zeros(len(EDGES), int))
    skipped_photos: dict[int, Skipped] = field(default_factory=dict)
    skipped_probes: dict[int, Skipped] = field(default_factory=dict)
    trained_photos: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class _Encoded[Code]:
    usable: dict[int, Code]
    skipped: dict[int, Skipped]
    trained: list[int]


def run(extractor: Extractor, protocol: Protocol, track: Track = untracked) -> Results:
    results = Results()
    _run(extractor, protocol, range(len(protocol.probes)), results, track)
    return results


def cross_validate(like: Extractor, protocol: Protocol, track: Track = untracked) -> Results:
    """Search each fold with a model trained, as `like` was, on the others' probes and mates."""
    results = Results()
    for fold in sorted(set(map(protocol.fold, protocol.probes))):
        held = [n for n, probe in enumerate(protocol.probes) if protocol.fold(probe) == fold]
        pairs = [
            (protocol.gallery[probe.mate].path, probe.path)
            for probe in protocol.probes
            if protocol.fold(probe) != fold
        ]
        model = train_like(like.model, find_people(pairs, like, track)[0], track)
        _run(Extractor(modelfile.dumps(model)), protocol, held, results, track)
    return results


def _run(
    extractor: Extractor, protocol: Protocol, numbers: Sequence[int], results: Results, track: Track
) -> None:
    model, asked = extractor.model, {number: protocol.probes[number] for number in numbers}
    probes = _encode(
        extractor,
        {number: probe.path for number, probe in asked.items()},
        lambda face: model.probes([face], protocol.both_ways, kind=protocol.kind),
        "Probes",
        track,
    )
    if probes.trained:
        raise ModelError(
            f"the model was trained on {len(probes.trained):,} of the probes, such as"
            f" {asked[probes.trained[0]].path}, so its figures would mean nothing; use other"
            " probes, or --cross-validate"
        )
    paths = {row: photo.path for row, photo in enumerate(protocol.gallery)}
    photos = _encode(extractor, paths, model.template, "Gallery", track)
    results.skipped_photos |= photos.skipped
    results.skipped_probes |= probes.skipped
    gallery = _Gallery(protocol, photos.usable, model.template_bytes)
    mates = {protocol.gallery[probe.mate].person for probe in asked.values()}
    results.trained_photos |= {n for n in photos.trained if protocol.gallery[n].person in mates}
    for number, probe in track(asked.items(), "Searching", len(asked)):
        ways = probes.usable.get(number)
        results.trials[number] = (
            gallery.search(ways, probe.mate, results.impostors) if ways else Trial()
        )


def _encode[Code](
    extractor: Extractor,
    paths: dict[int, File],
    encode: Callable[[Face], Code],
    title: str,
    track: Track,
) -> _Encoded[Code]:
    def one(path: File) -> tuple[Code, bool] | Skipped:
        try:
            found = extractor.find(images.read(path))
        except ImageError as error:
            return Skipped(path, str(error))
        return encode(found.face), images.fingerprint(found.image) in extractor.model.trained_on

    done = dict(zip(paths, map_parallel(one, list(paths.values()), title, track), strict=True))
    usable = {number: each for number, each in done.items() if not isinstance(each, Skipped)}
    return _Encoded(
        {number: code for number, (code, _) in usable.items()},
        {number: each for number, each in done.items() if isinstance(each, Skipped)},
        [number for number, (_, trained) in usable.items() if trained],
    )


class _Gallery:
    """People are ranked by their best photo. Among equal scores the earlier row is first."""

    def __init__(self, protocol: Protocol, templates: dict[int, bytes], size: int) -> None:
        self._filters, self._rows = protocol.filters, np.array(list(templates), int)
        self._codes = codes_of(templates.values(), size)
        names = np.array([photo.person for photo in protocol.gallery], object)
        self._people = np.unique(names, return_inverse=True)[1]

    def search(self, ways: list[Probe], mate: int, impostors: Array) -> Trial:
        """Also counts the other people's scores into `impostors`."""
        scores = np.full(len(self._people), -np.inf)
        scores[self._rows] = np.max([way.fused(way.dots(self._codes)) for way in ways], axis=0)
        order = np.argsort(-scores, kind="stable")[: len(self._rows)]
        best = order[np.sort(np.unique(self._people[order], return_index=True)[1])]
        is_mate = self._people[best] == self._people[mate]
        others = scores[best[~is_mate]]
        bins = (np.searchsorted(EDGES, others, "right") - 1).clip(0)
        impostors += np.bincount(bins, minlength=len(EDGES))
        kept = {name: order[keep(mate)[order]] for name, keep in self._filters.items()}
        return Trial(
            self._rank(order, mate),
            float(scores[best[is_mate]].max(initial=-np.inf)),
            float(others.max(initial=-np.inf)),
            tuple(best[:LISTED][~is_mate[:LISTED]].tolist()),
            {
                name: (self._rank(rows, mate), len(rows) / max(len(order), 1))
                for name, rows in kept.items()
            },
        )

    def _rank(self, rows: Array, mate: int) -> float:
        people = self._people[rows]
        places = np.flatnonzero(people == self._people[mate])
        return len(np.unique(people[: places[0]])) + 1 if len(places) else np.inf
