import csv
import io
import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from lab.onnx_graph import Graph
from lab.scanner import WAYS, form, saved, side_by_side, sized
from sketchid.face import modelfile
from sketchid.face.align import align
from sketchid.face.embedding import Embedding
from sketchid.face.errors import ImageError, ModelError
from sketchid.face.extract import Extractor, Finder
from sketchid.face.person import Person
from sketchid.face.placed import typical_at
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


def opened(file):
    return Image.open(io.BytesIO(file))


def test_sketches_find_their_synthetic_people(cast):
    assert np.mean(np.argmax(cast.scores, axis=1) == np.arange(len(cast.scores))) >= 0.8


@pytest.mark.parametrize("way", sorted(WAYS.keys() - {"blurred"}))
def test_a_sketch_finds_the_same_person_however_it_was_sent(extractor, cast, codes, way):
    found = extractor.find(WAYS[way](opened(cast.sketches[0])))
    assert extractor.model.probe(found.face).dots(codes).argmax() == 0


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


@pytest.mark.parametrize("join", [side_by_side, form])
def test_two_faces_are_refused_until_the_eyes_of_one_are_given(extractor, cast, codes, join):
    pair = join(*map(opened, cast.photos[:2]))
    with pytest.raises(ImageError, match=r"several faces.*eye positions") as refusal:
        extractor.find(saved(pair))
    eyes = np.array(re.search(r"one has ([\d,]+)", str(refusal.value))[1].split(","), float)
    is_left = eyes[0] < pair.width / 2
    meant = is_left if join is form else not is_left
    # Positions count in the image as it is shown, whatever its size, and in either order.
    large = saved(pair.resize((3 * pair.width, 3 * pair.height)), "JPEG")
    for file, given in (saved(pair), eyes), (large, np.roll(3 * eyes + 6, 2)):
        face = extractor.find(file, given.tolist()).face
        assert extractor.model.probe(face).dots(codes).argmax() == meant
    for nowhere in [5, 5, 40, 5], [9, 9, 9, 9], [90_000, 5, 90_100, 5]:
        with pytest.raises(ImageError, match=r"those eye positions.*give each eye"):
            extractor.find(saved(pair), nowhere)


def test_placed_eyes_hold_and_an_average_face_stands_in_for_the_rest(extractor, cast, codes):
    for number, sketch in enumerate(cast.sketches[:6]):
        found = extractor.find(sketch)
        moved = np.add(found.eyes, [2, -1, 0, 3])
        assert extractor.find_probe(sketch, np.roll(moved, 2).tolist()).eyes == pytest.approx(moved)
        mesh = typical_at(extractor.model.shape, found.mesh.eyes[::-1])
        face = align(found.image, mesh.points, extractor.model.frame, with_chip=False)
        assert extractor.model.probe(face).dots(codes).argmax() == number


def test_a_template_does_not_depend_on_its_batch(extractor, cast):
    faces = [extractor.find(photo).face for photo in cast.photos[:5]]
    assert extractor.model.templates(faces) == cast.templates[:5]


def test_the_front_view_of_a_card_is_used_and_a_bystander_never_is(shared, extractor, cast, codes):
    photos = shared / "faces/lfw/photos"
    profile = Image.open(photos / "1763.jpg").crop((45, 25, 205, 225))
    for card in (opened(cast.photos[0]), profile), (profile, opened(cast.photos[0])):
        face = extractor.find(saved(side_by_side(*card))).face
        assert extractor.model.probe(face).dots(codes).argmax() == 0
    # The subject is in profile, and someone behind him faces the camera.
    with pytest.raises(ImageError, match="several faces"):
        extractor.find((photos / "4928.jpg").read_bytes())
    assert "the head is turned" in extractor.find((photos / "5690.jpg").read_bytes()).warnings[-1]


def test_poor_quality_is_told_in_words(extractor, cast):
    photo = opened(cast.photos[0])
    assert not extractor.find(cast.photos[0]).warnings
    assert "pixels between the eyes" in extractor.find(saved(sized(photo, 70))).warnings[0]
    assert "blurred" in extractor.find(WAYS["blurred"](photo)).warnings[0]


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
    for change, cause in ({"format": 99}, "format 99"), ({"shape": np.array([{}])}, "damaged"):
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
