"""A small model and a cast of synthetic people, with every score worked out beforehand."""

import io
import random
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from lab import reference
from lab.commands import sketchid
from sketchid.client import Filter, Race, Record, Sex
from sketchid.face import images
from sketchid.face.extract import Extractor
from sketchid.face.occlusion import covers
from sketchid.face.synthetic.people import draw_person


def train_small_model(folder: Path, people: int = 40) -> Path:
    sketchid("sample", folder / "training", "--people", people, "--seed", 100)
    sketchid("train", folder / "training/pairs.csv", "--out", folder / "small.model")
    return folder / "small.model"


class Cast:
    """`scores[sketch][photo]` is what a search must give, found without any shard."""

    def __init__(self, model: Path, size: int = 24) -> None:
        extractor = Extractor(model.read_bytes())
        self.model_id = extractor.model_id
        people = [draw_person(200, number) for number in range(size)]
        self.photos = [person.photo for person in people]
        self.sketches = [person.sketch for person in people]
        faces = [extractor.find(photo).face for photo in self.photos]
        self.templates = list(map(extractor.model.template, faces))
        self.scores = []
        for sketch in self.sketches:
            probe = extractor.model.probe(extractor.find(sketch).face)
            dots = [reference.dot(probe.vector.tobytes(), each) for each in self.templates]
            self.scores.append(probe.fused(np.array(dots)).tolist())

    def expected(
        self, gallery: dict[Record, int], sketch: int, wanted: Filter | None = None, top: int = 50
    ) -> list[tuple[Record, float]]:
        """The right list, for a gallery that gives each record's photo."""
        scored = [(record, self.scores[sketch][photo]) for record, photo in gallery.items()]
        return reference.ranked(scored, wanted or Filter(), top)


def random_record(rng: random.Random, agency: str, record_id: str, **fields: str) -> Record:
    born = date(1950, 1, 1) + timedelta(rng.randrange(20_000)) if rng.random() < 0.8 else None
    return Record(
        agency,
        record_id,
        dob=born,
        sex=rng.choice(list(Sex)),
        race=rng.choice(list(Race)),
        **fields,
    )


def random_filter(rng: random.Random) -> Filter:
    least = rng.randrange(18, 60)
    return Filter(
        rng.choice([Sex.UNKNOWN, *Sex]),
        rng.choice([Race.UNKNOWN] * 5 + list(Race)),
        (least, least + rng.randrange(25)) if rng.random() < 0.4 else None,
        date(2025, 1, 1) + timedelta(rng.randrange(365)),
    )


def another_photo(photo: bytes) -> bytes:
    """Stands in for a later booking: the same picture, tilted, softened and lit from one side."""
    image = Image.open(io.BytesIO(photo)).rotate(5, Image.Resampling.BICUBIC, fillcolor="grey")
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(1)))
    return images.encode_jpeg((pixels * np.linspace(0.7, 1, image.width)[:, None]).astype(np.uint8))


def covered_photo(extractor: Extractor, photo: bytes, cover: covers.Cover, seed: int) -> bytes:
    found, rng = extractor.find(another_photo(photo)), np.random.default_rng([2, seed])
    return images.encode_jpeg(covers.draw(found.image, found.mesh.eyes, cover, rng)[0])
