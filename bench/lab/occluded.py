"""Rank 1 with a cover drawn onto another photo of the person. No face found counts as a miss."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from lab import timing
from lab.studio import Studio, percent
from sketchid.face import images
from sketchid.face.extract import Found
from sketchid.face.kinds import Kind
from sketchid.face.occlusion import covers, gabor
from sketchid.face.occlusion.names import Rerank
from sketchid.face.occlusion.rerank import SHORTLIST, Portrait, Reranker, reorder
from sketchid.face.parallel import map_parallel
from sketchid.face.template import codes_of

PEOPLE = 135
COVERS = {"sunglasses": covers.sunglasses, "scarf": covers.scarf, "mask": covers.mask}
ALL_CELLS = np.arange(gabor.CELLS)

# A gallery's size and a method.
type Key = tuple[int | str, str]


class Gallery:
    """Its first PEOPLE are those who have probes."""

    def __init__(self, studio: Studio, people: Sequence[str]) -> None:
        order = [*people, *(each for each in studio.enrolled if each not in people)]
        self.studio, self.jpegs = studio, [studio.enrolled[each].portrait for each in order]
        self.codes = codes_of([studio.enrolled[each].template for each in order])
        self.portraits = map_parallel(Portrait, self.jpegs)
        map_parallel(lambda each: each.points, self.portraits)

    def firsts(self, found: Found, covered: list[str], sizes: Sequence[int]) -> dict[Key, int]:
        """Who is at rank 1 by each method, among the first so many.

        The plain search refuses a face that the mesh doubts. All the others are given it.
        """
        own, firsts = Portrait(jpeg := found.portrait()), {}
        rerankers = {each: Reranker(each, jpeg, covered) for each in (Rerank.VISIBLE, Rerank.PAPER)}
        whole = [
            gabor.overlap(own.histograms, e.histograms, ALL_CELLS, ALL_CELLS)
            for e in self.portraits
        ]
        matched = list(map(rerankers[Rerank.PAPER].score, self.portraits))
        scores = {"gabor_lbp": whole, "paper": [each or 0 for each in matched]}
        seconds = {
            Rerank.PAPER: matched.__getitem__,
            Rerank.VISIBLE: cache(lambda row: rerankers[Rerank.VISIBLE].score(self.portraits[row])),
        }
        for name, model in self.studio.models.items():
            for stage, parts in ("plain", ()), ("first_stage", covered):
                probe = model.probe(found.face, kind=Kind.PHOTO, covered=parts)
                scores[f"{name}.{stage}"] = first = probe.fused(probe.dots(self.codes))
            for size, (method, second) in itertools.product(sizes, seconds.items()):
                rows = np.argsort(-first[:size], kind="stable")[:SHORTLIST]
                best = reorder(model, method, first[rows], list(map(second, rows)))[0]
                firsts[size, f"{name}.rerank_{method}"] = rows[best]
        for size, (key, each) in itertools.product(sizes, scores.items()):
            is_refused = key.endswith("plain") and found.mesh.presence < 0
            firsts[size, key] = -1 if is_refused else np.argmax(each[:size])
        return firsts

    def rerank_seconds(self, found: Found, method: Rerank) -> float:
        """From the portraits' files, as the coordinator has them."""
        reranker = Reranker(method, found.portrait(), ["eyes"])
        work = partial(
            map_parallel, lambda jpeg: reranker.score(Portrait(jpeg)), self.jpegs[:SHORTLIST]
        )
        return round(float(np.median([timing.seconds(work) for _ in range(3)])), 2)


def measure(studio: Studio) -> dict[str, Any]:
    probes = dict(reversed(studio.probes))  # each person's first
    bare = {person: studio.find(probes[person].read_bytes()) for person in studio.people}
    people = [each for each in studio.people if bare[each] and each in studio.enrolled][:PEOPLE]
    gallery, finder = Gallery(studio, people), studio.extractor.model.covers
    sizes = len(people), len(gallery.codes)

    def trial(cover: covers.Cover | None, row: int) -> dict[Key, bool]:
        found, hidden = bare[people[row]], set()
        if cover:
            pixels, hidden = covers.draw(
                found.image, found.mesh.eyes, cover, np.random.default_rng([1, row])
            )
            found = studio.find(images.encode_jpeg(pixels), is_covered=True)
        if not found:
            return {}
        covered = finder.find(found.face)
        right = {key: first == row for key, first in gallery.firsts(found, covered, sizes).items()}
        return right | {("found", "face"): True, ("found", "parts"): set(covered) == hidden}

    report: dict[str, Any] = {}
    for name, cover in (COVERS | {"uncovered": None}).items():
        trials, report[name] = (
            map_parallel(partial(trial, cover), range(len(people))),
            defaultdict(dict),
        )
        for group, key in max(trials, key=len):
            report[name][group][key] = percent([each.get((group, key), False) for each in trials])
    timed = {
        each: gallery.rerank_seconds(bare[people[0]], each)
        for each in (Rerank.VISIBLE, Rerank.PAPER)
    }
    return report | {"rerank_200_seconds": timed}
