"""A witness's sitting: a seed and a list of steps, from which all that they saw follows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from sketchid.face.arrays import Array
from sketchid.face.composite.evolution import Generation
from sketchid.face.composite.guided import Guided
from sketchid.face.composite.model import FaceModel
from sketchid.face.composite.names import PARTS, SHOWN, SLIDER_END, SLIDERS, WORN
from sketchid.face.composite.paper import Paper
from sketchid.face.errors import StepError

FORMAT = 1
MAX_STEPS = 1000
PRESETS: dict[str, type[Generation]] = {"default": Guided, "paper": Paper}


class Step(NamedTuple):
    """The contract's message Step says what each means."""

    action: str
    name: str = ""
    value: int = 0


@dataclass(frozen=True)
class Sitting:
    """`chosen` is the genes of the composite so far, and `before` is what an undo goes back to."""

    model: FaceModel
    seed: int
    generation: Generation
    chosen: Array
    sliders: Mapping[str, int]
    worn: Mapping[str, str]
    locked: frozenset[str] = frozenset()
    picks: int = 0
    steps: int = 0
    before: Sitting | None = None

    @classmethod
    def replay(
        cls, model: FaceModel, preset: str, seed: int, steps: Iterable[Step] = ()
    ) -> Sitting:
        _check("the preset", preset, PRESETS)
        first = PRESETS[preset].first(model, RandomState([seed, 0]))
        worn = {kind: names[0] for kind, names in WORN.items()}
        sitting = cls(model, seed, first, 0 * first.faces[0], dict.fromkeys(SLIDERS, 0), worn)
        for step in steps:
            sitting = sitting.after(step)
        return sitting

    @property
    def shown(self) -> Array:
        return np.where(self._free, self.generation.faces.clip(*self.model.bounds), self.chosen)

    def after(self, step: Step) -> Sitting:
        if self.steps >= MAX_STEPS:
            raise StepError(f"a sitting has up to {MAX_STEPS:,} steps; save it, and begin another")
        if step.action != "undo":
            return replace(self._changed(step), steps=self.steps + 1, before=self)
        if not self.before:
            raise StepError("there is nothing to undo; go on from here")
        return replace(self.before, steps=self.steps + 1)

    def draw(self, genes: Array) -> list[Array]:
        """Faces with this sitting's hair and sliders."""
        worn = {kind: WORN[kind].index(name) for kind, name in self.worn.items()}
        return self.model.draw(genes, np.array([self.sliders[name] for name in SLIDERS]), worn)

    def picture(self) -> Array:
        return self.draw(self.chosen[None])[0]

    def picked(self) -> list[Sitting]:
        """As it stood after each pick that was not undone."""
        found, sitting = [], self
        while before := sitting.before:
            found += [sitting] * (sitting.picks > before.picks)
            sitting = before
        return found[::-1]

    @property
    def _free(self) -> Array:
        return np.array([part not in self.locked for part in self.model.parts.tolist()])

    def _changed(self, step: Step) -> Sitting:
        action, name, value = step
        _check("the action", action, ["pick", "lock", "unlock", "adjust", *WORN, "undo"])
        if action == "pick":
            if not 0 < value <= SHOWN:
                raise StepError(f"there is no face {value}; pick one of 1 to {SHOWN}")
            chosen, rng = self.shown[value - 1], RandomState([self.seed, self.steps + 1])
            bred = self.generation.after(self.shown, value - 1, self._free, rng)
            return replace(self, generation=bred, chosen=chosen, picks=self.picks + 1)
        if action == "adjust":
            _check("the slider", name, SLIDERS)
            if abs(value) > SLIDER_END:
                raise StepError(f"a slider goes from -{SLIDER_END} to {SLIDER_END}; set it there")
            return replace(self, sliders={**self.sliders, name: value})
        if action in WORN:
            _check(f"the {action}", name, WORN[action])
            return replace(self, worn={**self.worn, action: name})
        _check("the part", name, PARTS)
        locked = self.locked | {name} if action == "lock" else self.locked - {name}
        return replace(self, locked=locked)


def _check(what: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        raise StepError(f"{what} is not recognised; use one of {', '.join(known)}")
