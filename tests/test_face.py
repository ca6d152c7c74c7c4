import csv
import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageOps

from lab.onnx_graph import Graph
from sketchid.face import images, modelfile
from sketchid.face.embedding import Embedding
from sketchid.face.errors import ImageError, ModelError
from sketchid.face.extract import Extractor, Finder
from sketchid.face.person import Person
from sketchid.face.recipes import DEFAULT
from sketchid.face.synthetic.census import AGE_BANDS, draw_demographics
from sketchid.face.synthetic.people import draw_person
from sketchid.face.template import unpack
from sketchid.face.train import train


@pytest.fixture(scope="module")
def extractor(model):
    return Extractor(model.read_bytes())


@pytest.fixture(scope="module")
def codes(cast):
    return unpack(np.frombuffer(b"".join(cast.templates), np.uint8).reshape(-1, 256))


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def on_its_side_with_exif(image):
    exif = Image.Exif()
    exif[274] = 6
    return saved(image.rotate(90, expand=True), "JPEG", exif=exif)


def ink_on_transparency(image):
    ink = Image.new("RGBA", image.size, "black")
    ink.putalpha(ImageOps.invert(image))
    return saved(ink)


def test_sketches_find_their_synthetic_people(cast):
    assert np.mean(np.argmax(cast.scores, axis=1) == np.arange(len(cast.scores))) >= 0.8


@pytest.mark.parametrize(
    "resave",
    [
        on_its_side_with_exif,
        ink_on_transparency,
        lambda image: saved(Image.fromarray(np.asarray(image).astype(np.uint16) * 257)),
        lambda image: saved(image.convert("CMYK"), "TIFF"),
        lambda image: saved(image.convert("P"), "BMP"),
        lambda image: saved(image, "JPEG2000"),
        lambda image: saved(image.resize((3200, 4000)), "JPEG"),
        lambda image: saved(image.rotate(20, fillcolor=246), "WEBP"),
        lambda image: saved(image.rotate(90, expand=True)),
        lambda image: saved(image.rotate(180)),
    ],
)
def test_a_sketch_finds_the_same_person_however_it_was_saved(extractor, cast, codes, resave):
    file = resave(Image.open(io.BytesIO(cast.sketches[0])))
    assert extractor.model.probe(extractor.find(file).face).dots(codes).argmax() == 0


def test_the_fused_score_is_the_weighted_sum_of_z_scores(extractor, cast, codes):
    probe = extractor.model.probe(extractor.find(cast.sketches[0]).face)
    z_scores = probe.z_scores(codes)
    weighted = sum(z_scores[name] * weight for name, (_, weight) in probe.matchers.items())
    assert probe.fused(probe.dots(codes)) == pytest.approx(weighted)
    impostors = np.array(list(z_scores.values()))[:, 1:]
    assert abs(impostors.mean()) < 0.5
    assert 0.5 < impostors.std() < 1.5


def test_what_is_not_a_face_gets_no_template(extractor, cast):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    for file, cause in (
        (b"", "not a readable image"),
        (b"%PDF-1.7", "not a readable image"),
        (cast.photos[0][:2000], "damaged"),
        (saved(Image.new("1", (12_000, 12_000))), "megapixels"),
        (saved(Image.new("1", (20_000, 20_000))), "megapixels"),
        (saved(Image.new("L", (1, 1))), "no face found"),
        (saved(Image.new("L", (5000, 1))), "no face found"),
        (saved(Image.new("L", (300, 300), "white")), "no face found"),
        (saved(Image.fromarray(noise)), "no face found"),
    ):
        with pytest.raises(ImageError, match=cause):
            extractor.find(file)


def test_a_second_face_is_reported(extractor, cast):
    pair = np.hstack([images.decode(photo) for photo in cast.photos[:2]])
    assert "several faces" in extractor.find(images.encode_jpeg(pair)).warnings[0]
    assert not extractor.find(cast.photos[0]).warnings


@pytest.mark.parametrize(
    ("operator", "operand", "length", "cause"),
    [
        ("MatMul", np.ones((7, 64)), 64, "not an ONNX network that takes"),
        ("MatMul", np.zeros((3, 64)), 64, "no usable vector"),
        ("MatMul", np.ones((3, 64)), 64, "its own vector"),
        ("Add", np.ones((1, 3)), 3, "its own vector of 32"),
    ],
)
def test_a_network_that_is_no_face_embedding_is_refused(
    extractor, cast, operator, operand, length, cause
):
    graph, weights = Graph(), extractor.model.weights
    colour = graph.add("Flatten", graph.add("GlobalAveragePool", "chip"))
    embedding = Embedding(graph.dumps(graph.add(operator, colour, operand), length), False)
    finder = Finder(weights, DEFAULT.frame, with_chip=True)
    with pytest.raises(ModelError, match=cause):
        train([Person.of(finder.find(photo)) for photo in cast.photos], weights, DEFAULT, embedding)


def test_a_model_file_is_versioned_and_never_unpickled(model):
    data = model.read_bytes()
    assert modelfile.dumps(modelfile.loads(data)) == data
    arrays = dict(np.load(model))
    for change, cause in ({"format": 2}, "format 2"), ({"shape": np.array([{}])}, "damaged"):
        buffer = io.BytesIO()
        np.savez(buffer, **arrays | change)
        with pytest.raises(ModelError, match=cause):
            modelfile.loads(buffer.getvalue())
    for broken in b"", data[:-100], data[:5000] + b"flip" + data[5004:]:
        with pytest.raises(ModelError, match="damaged"):
            modelfile.loads(broken)


def test_synthetic_people_are_seeded():
    assert draw_person(1, 2) == draw_person(1, 2) != draw_person(2, 2)


def test_synthetic_people_have_the_countys_make_up(shared):
    with (shared / "gallery-demographics.csv").open() as file:
        rows = list(csv.DictReader(file))
    bands = list(dict.fromkeys(row["age"] for row in rows))
    people = draw_demographics(100_000, np.random.default_rng(0))
    drawn = Counter((p.sex, p.race, bands[np.searchsorted(AGE_BANDS[1:-1], p.age)]) for p in people)
    for row in rows:
        assert abs(drawn[row["sex"], row["ethnicity"][0], row["age"]] - int(row["count"])) < 450


def test_ordinary_image_files_decode(shared, extractor):
    faces = []
    for path in sorted((shared / "formats/images").iterdir()):
        try:
            extractor.find(path.read_bytes())
            faces.append(path.name)
        except ImageError as error:
            assert "no face found" in str(error)
    assert {"hopper_lzw.tif", "hopper_orientation_6.jpg"} <= set(faces)
    assert all(name.startswith(("hopper", "sugarshack")) for name in faces)
