"""False accepts and rejects at the product's default rate, which is set before any photo is seen.

Every probe claims every person of its set. While it claims another, its own person is taken out
of the gallery, so that the impostor is a stranger to it.
"""

from functools import partial
from typing import Any

import numpy as np

from lab.studio import SETS, Studio, percent
from sketchid.face.arrays import Array
from sketchid.face.kinds import Kind
from sketchid.face.midm import fisher
from sketchid.face.midm.appearance import Appearance
from sketchid.face.midm.terms import DEFAULT_RATE
from sketchid.face.parallel import map_parallel
from sketchid.face.template import codes_of


def measure(studio: Studio) -> dict[str, Any]:
    return {"false_accept_rate": DEFAULT_RATE} | {name: of_set(studio, name) for name in SETS}


def of_set(studio: Studio, name: str) -> dict[str, Any]:
    people = [each for each in studio.people if each.startswith(name) and each in studio.enrolled]
    order = [*people, *(each for each in studio.enrolled if each not in people)]
    templates = [studio.enrolled[each].template for each in order]
    asked = [(people.index(person), path) for person, path in studio.probes if person in people]
    found = map_parallel(lambda each: studio.find(each[1].read_bytes()), asked)
    whose = np.array([row for (row, _), each in zip(asked, found, strict=True) if each])
    faces, codes = [each.face for each in found if each], codes_of(templates)
    new = codes_of(map_parallel(studio.extractor.model.template, faces))
    report: dict[str, Any] = {
        "people": len(people),
        "probes": len(asked),
        "unfound": len(asked) - len(faces),
    }
    for label, model in studio.models.items():
        projections = [fisher.projection(model, [each]) for each in templates[: len(people)]]
        scores, others = (np.array([each.dots(c) for each in projections]) for c in (new, codes))
        searches = np.array(
            [
                each.dots(codes)
                for each in map_parallel(partial(model.probe, kind=Kind.PHOTO), faces)
            ]
        )
        for gallery, size in ("own_set", len(people)), ("whole_gallery", len(order)):
            impostors = [dict(enumerate(each[:size].tolist())) for each in others]
            errors = _errors(scores, impostors, searches[:, :size], whose, report["unfound"])
            report[f"{label}.{gallery}"] = errors
    scores, impostors = _by_appearance(studio, people, faces)
    report["paper.own_set"] = _errors(
        scores, impostors, searches[:, : len(people)], whose, report["unfound"]
    )
    return report


def _by_appearance(studio: Studio, people: list[str], faces: list[Any]) -> tuple[Array, list[Any]]:
    enrolled = [studio.find(studio.photos[person].read_bytes()).face for person in people]

    def claim(row: int) -> tuple[Array, dict[int, float]]:
        rows = [each for each in range(len(people)) if each != row]
        space = Appearance(studio.extractor.model.shape, [enrolled[each] for each in rows])
        axis = space.projection(space.features([enrolled[row]]))
        return space.features(faces) @ axis, dict(
            zip(rows[1::2], space.impostors @ axis, strict=True)
        )

    claims = map_parallel(claim, range(len(people)))
    return np.array([scores for scores, _ in claims]), [impostors for _, impostors in claims]


def _errors(
    scores: Array, impostors: list[dict[int, float]], searches: Array, whose: Array, unfound: int
) -> dict[str, dict[str, float]]:
    """`scores` is (claimed, probes), `searches` (probes, gallery); `impostors` is by row."""
    passes, leads = np.zeros((2, *scores.shape), bool)
    best = np.argsort(-searches, axis=1)[:, :2]
    for claimed, theirs in enumerate(impostors):
        falling = sorted((row for row in theirs if row != claimed), key=theirs.get, reverse=True)
        head = falling[: fisher.impostors_needed(len(falling) - 1, DEFAULT_RATE) + 2]
        for person in np.unique(whose):
            count = len(falling) - (person != claimed and person in theirs)
            bar = fisher.threshold(
                [theirs[row] for row in head if row != person], count, DEFAULT_RATE
            )
            passes[claimed, whose == person] = scores[claimed, whose == person] > bar
        leads[claimed] = (best[:, 0] == claimed) | (best[:, 0] == whose) & (best[:, 1] == claimed)
    is_genuine, report = np.equal.outer(range(len(scores)), whose), {}
    for name, accepted in ("midm1", passes), ("midm2", passes & leads):
        rates = percent(accepted[~is_genuine]), percent([*~accepted[is_genuine], *[True] * unfound])
        report[name] = dict(
            zip(("far", "frr", "total"), (*rates, round(sum(rates), 2)), strict=True)
        )
    return report
