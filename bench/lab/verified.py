"""False accepts and rejects at the product's default rate, which is set before any photo is seen.

Every probe claims every person of its set. While it claims another, its own person is taken out
of the gallery, so that the impostor is a stranger to it. Each set counts as an agency.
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
    errors = partial(_errors, whose, len(asked) - len(faces))
    for label, model in studio.models.items():
        projections = [fisher.projection(model, [each]) for each in templates[: len(people)]]
        scores, others = (np.array([each.dots(c) for each in projections]) for c in (new, codes))
        searches = np.array(
            [
                each.dots(codes)
                for each in map_parallel(partial(model.probe, kind=Kind.PHOTO), faces)
            ]
        )
        own, whole = (
            _passes(scores, [dict(enumerate(each[:size].tolist())) for each in others], whose)
            for size in (len(people), len(order))
        )
        report[f"{label}.own_set"] = errors(own, searches[:, : len(people)])
        report[f"{label}.whole_gallery"] = errors(own & whole, searches)
        report[f"{label}.whole_gallery_as_one_agency"] = errors(whole, searches)
    scores, impostors = _by_appearance(studio, people, faces)
    report["paper.own_set"] = errors(_passes(scores, impostors, whose), searches[:, : len(people)])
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


def _passes(scores: Array, impostors: list[dict[int, float]], whose: Array) -> Array:
    """Both are (claimed, probes). `impostors` has each claimed person's scores by gallery row."""
    passes = np.zeros(scores.shape, bool)
    for claimed, theirs in enumerate(impostors):
        falling = sorted((row for row in theirs if row != claimed), key=theirs.get, reverse=True)
        head = falling[: fisher.impostors_needed(len(falling) - 1, DEFAULT_RATE) + 2]
        for person in np.unique(whose):
            count = len(falling) - (person != claimed and person in theirs)
            bar = fisher.threshold(
                [theirs[row] for row in head if row != person], count, DEFAULT_RATE
            )
            passes[claimed, whose == person] = scores[claimed, whose == person] > bar
    return passes


def _errors(whose: Array, unfound: int, passes: Array, searches: Array) -> dict[str, Any]:
    """`searches` is (probes, gallery)."""
    claimed, (first, second) = np.arange(len(passes))[:, None], np.argsort(-searches)[:, :2].T
    leads = (first == claimed) | (first == whose) & (second == claimed)
    is_genuine, report = claimed == whose, {}
    for name, accepted in ("midm1", passes), ("midm2", passes & leads):
        rates = percent(accepted[~is_genuine]), percent([*~accepted[is_genuine], *[True] * unfound])
        report[name] = dict(
            zip(("far", "frr", "total"), (*rates, round(sum(rates), 2)), strict=True)
        )
    return report
