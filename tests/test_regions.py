"""compare, and the regions' error rates."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lab.commands import sketchid
from sketchid.face import images
from sketchid.face.extract import Extractor
from sketchid.face.occlusion import covers
from sketchid.face.regions.compare import lay_out, lay_out_portrait, on_portrait, score_regions
from sketchid.face.regions.layout import REGIONS, Layout
from sketchid.face.regions.names import Cutting
from sketchid.face.regions.scores import equal_error_rate


@pytest.fixture(scope="module")
def extractor(model):
    return Extractor(model.read_bytes())


@pytest.fixture
def pair(cast, tmp_path):
    for name, image in ("a.jpg", cast.sketches[0]), ("b.jpg", cast.photos[0]):
        (tmp_path / name).write_bytes(image)
    return tmp_path / "a.jpg", tmp_path / "b.jpg"


def compared(*arguments):
    return json.loads(sketchid("compare", *arguments, "--json").stdout)


def test_compare_gives_the_searchs_score_and_draws_every_region(model, cast, pair, tmp_path):
    result = compared(*pair, "--model", model, "--sheet", tmp_path / "sheet.png")
    assert result["score"] == pytest.approx(cast.scores[0][0])
    assert len(result["regions"]) == 15 and result["regions"].keys() == result["errors"].keys()
    assert Image.open(tmp_path / "sheet.png").height > 1000
    moved = compared(*pair, "--model", model, "--landmark-b", "mouth-left=100,200")["regions"]
    changed = {name for name, score in result["regions"].items() if moved[name] != score}
    assert changed == {"face", "left_middle_face", "mouth"}
    done = sketchid("compare", *pair, "--model", model, "--landmark-a", "hat=1,2", check=False)
    assert done.returncode == 1 and "a.jpg: there is no landmark 'hat'; use forehead" in done.stderr


@pytest.mark.long
def test_the_papers_method_can_be_chosen(model, cast, sample, pair):
    options = "--model", model, "--reference", sample / "gallery.csv", "--extractor", "proportions"
    same = compared(pair[1], pair[1], *options)["regions"]
    pair[0].write_bytes(cast.photos[1])
    other = compared(*pair, *options)["regions"]
    assert all(same[name] > max(other[name], 0) for name in REGIONS)


@pytest.mark.parametrize("cutting", Cutting)
def test_a_change_to_one_part_shows_in_its_regions(extractor, cast, cutting):
    found = extractor.find(cast.photos[2])
    pixels, _ = covers.draw(
        found.image, found.mesh.eyes, covers.sunglasses, np.random.default_rng(0)
    )
    bare, dark = (
        Layout.of(each.face, cutting)
        for each in (found, extractor.find(images.encode_jpeg(pixels)))
    )
    best, scores = (score_regions(extractor.model, each, bare) for each in (bare, dark))
    kept = {name: scores[name] / best[name] for name in REGIONS}
    assert max(kept["left_eye"], kept["both_eyes"]) < 0.4 < min(kept["mouth"], kept["chin"])


def test_landmarks_mean_the_same_on_the_image_and_on_its_portrait(extractor, cast):
    found, cutting = extractor.find(cast.photos[0]), Cutting.LANDMARKS
    chin = Layout.of(found.face, cutting).landmarks["chin"]
    by_pixels = lay_out(found, cutting, {"chin": found.mesh.points[152]})
    by_shares = lay_out_portrait(found.face, cutting, {"chin": on_portrait(chin)})
    for layout in by_pixels, by_shares:
        assert layout.landmarks["chin"] == pytest.approx(chin, abs=0.01)


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=12)] * 2)
def test_the_equal_error_rate_is_the_best_of_all_thresholds(mates, impostors):
    mates, impostors = np.array(mates), np.array(impostors)
    right = min(max(np.mean(impostors >= bar), np.mean(mates < bar)) for bar in range(11))
    assert equal_error_rate(mates, impostors) == pytest.approx(right)


@pytest.mark.long
def test_evaluate_reports_each_region_at_each_distance(model, sample):
    lists = "--gallery", sample / "gallery.csv", "--probes", sample / "probes.csv"
    report = json.loads(
        sketchid("evaluate", *lists, "--model", model, "--regions", "--json").stdout
    )
    assert (report["people"], report["references"]) == (10, 20) and "simulated" in report["note"]
    for method in report["rates"].values():
        assert method.keys() == {"landmarks", "proportions"}
        for scenarios in method.values():
            assert len(scenarios) == 7 and all(
                e.keys() == REGIONS.keys() for e in scenarios.values()
            )
    rates = report["rates"]["sift"]["landmarks"]
    assert rates["good/good"]["face"] < 0.2
    assert sum(rates["good/good"].values()) < sum(rates["good/far"].values())
