"""Searches with a covered face, and verification, through the real coordinator."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lab.people import another_photo, covered_photo
from sketchid.client import Record, Refused
from sketchid.face.extract import Extractor
from sketchid.face.midm import fisher
from sketchid.face.occlusion import covers
from sketchid.face.occlusion.names import Rerank
from sketchid.face.occlusion.rerank import Portrait, Reranker, reorder

CASE = {"case": "26-9", "offense": "Robbery"}


@pytest.fixture(scope="module")
def extractor(model):
    return Extractor(model.read_bytes())


@pytest.fixture(scope="module")
def gallery(server, cast):
    records = [Record("north" if n else "south", f"B{n}", f"P{n}") for n in range(len(cast.photos))]
    assert not any(
        each.cause for each in server.client.enroll(zip(records, cast.photos, strict=True))
    )
    return records


def order(result):
    return [(c.record.record_id, c.score, c.first_rank, c.second_score) for c in result.candidates]


def test_covered_parts_are_found_and_the_person_with_them(server, cast, gallery, extractor):
    outfits = (covers.sunglasses, ["eyes"]), (covers.mask, ["nose", "mouth"])
    right_parts = right_people = 0
    for number in range(12):
        cover, parts = outfits[number % 2]
        photo = covered_photo(extractor, cast.photos[number], cover, number)
        result = server.client.search(photo, occluded=True, top=3, **CASE)
        right_parts += result.covered == parts
        right_people += result.candidates[0].record == gallery[number]
        assert ("eyes" in result.candidates[0].matchers) == ("eyes" not in result.covered)
    assert min(right_parts, right_people) >= 10  # the model has seen only 40 people
    assert server.client.search(cast.photos[0], occluded=True, **CASE).covered == []


def test_what_is_covered_does_not_count(extractor, cast):
    face = extractor.find(cast.photos[0]).face
    (blotted := face.image.copy())[178:] = 0
    one, other = (
        [extractor.model.probe(each, covered=parts).vector for parts in ((), ["nose", "mouth"])]
        for each in (face, replace(face, image=blotted))
    )
    assert (one[1] == other[1]).all() and (one[0] != other[0]).any()


def test_the_examiner_can_correct_the_parts_and_choose_the_method(
    server, cast, gallery, extractor, tmp_path
):
    (path := tmp_path / "a.jpg").write_bytes(
        covered_photo(extractor, cast.photos[3], covers.scarf, 0)
    )
    options = "--case", "26-9", "--offense", "x", "--covered", "Eyes, mouth", "--rerank", "paper"
    result = json.loads(server.run("search", path, "--occluded", *options, "--json").stdout)
    assert result["covered"] == ["eyes", "mouth"] and "said to be covered" in str(
        result["warnings"]
    )
    answered = [each["second_score"] for each in result["candidates"] if each["second_score"]]
    assert answered == sorted(answered, reverse=True) and answered
    past = list(server.client.cases.open_search(result["search_id"]))[1].search.response.candidates
    assert [(c.record.record_id, c.first_rank) for c in past] == [
        (c["record_id"], c["first_rank"]) for c in result["candidates"]
    ]
    assert "add --occluded" in server.run("search", path, *options, check=False).stderr
    with pytest.raises(Refused, match="some of eyes, nose, mouth"):
        server.client.search(path, occluded=True, covered=["hat"], **CASE)


def test_with_no_answer_the_first_stage_stands(server, gallery):
    Image.new("L", (300, 400), 128).save(file := io.BytesIO(), "PNG")
    flat, how = file.getvalue(), {"occluded": True, "eyes": (110, 160, 190, 160)} | CASE
    assert Reranker(Rerank.PAPER, flat, []).score(Portrait(flat)) is None
    result = server.client.search(flat, rerank="paper", covered=["none"], **how)
    assert [each.first_rank for each in result.candidates] == list(range(1, 25))
    assert "no answer for 24 of 24" in result.warnings[-1]


@given(st.lists(st.none() | st.integers(0, 5), max_size=12), st.sampled_from(Rerank))
def test_only_those_with_a_second_score_move(extractor, second, method):
    places = reorder(extractor.model, method, list(range(len(second), 0, -1)), second)
    assert sorted(places) == list(range(len(second)))
    assert all(places[at] == at for at, each in enumerate(second) if each is None)


@pytest.mark.parametrize(("people", "rate"), [(40, 0.001), (999, 0.001), (3000, 0.01)])
def test_the_threshold_keeps_to_the_rate(people, rate):
    rng = np.random.default_rng(people)
    draw = rng.standard_normal if people < 100 else lambda size: rng.standard_t(3, size)
    bars = [fisher.threshold(np.sort(draw(people))[::-1], people, rate) for _ in range(200)]
    strangers = draw(200_000)
    assert 0.5 * rate < np.mean([np.mean(strangers > bar) for bar in bars]) < 3 * rate


@pytest.mark.parametrize("midm", [1, 2])
def test_a_photo_is_consistent_with_its_own_person_alone(server, cast, gallery, midm):
    for number in range(3):
        photo = another_photo(cast.photos[number])
        assert server.client.verify(photo, f" p{number}", midm=midm).outcome == "consistent"
        assert server.client.verify(photo, f"P{number + 5}", midm=midm).outcome == "needs review"


def test_the_papers_features_can_be_chosen(server, cast, gallery):
    """Its eleven impostors differ between deployments, so the outcome is left open."""
    own, other = (
        [
            server.client.verify(another_photo(cast.photos[n]), f"P{n + step}", features="paper")
            for n in range(3)
        ]
        for step in (0, 5)
    )
    assert sum(each.score for each in own) > sum(each.score for each in other) + 3
    assert (own[0].impostors, "too few" in own[0].warnings[-1]) == (11, True)


def test_a_verification_is_recorded_and_names_nobody_else(server, cast, gallery, tmp_path):
    (path := tmp_path / "new.jpg").write_bytes(another_photo(cast.photos[1]))
    server.add_user("clerk", "enroller", "north").close()
    kept = set((server.folder / "probes").iterdir())
    told = server.run(
        "verify", path, "--person", "P2", "--midm", 2, "--case", "V", user="clerk"
    ).stdout
    assert (
        "needs review" in told
        and "Someone else" in told
        and "match" not in told
        and "B1" not in told
    )
    [entry] = server.client.audit.entries("verify", user="clerk")
    assert (entry["outcome"], entry["records"]) == ("needs review", [["north", "B2"]])
    assert "needs review" in list(server.client.cases.open("V", export=True))[1].event.what
    assert set((server.folder / "probes").iterdir()) == kept
    server.client.records.share([], agency="south")
    try:
        for person in "P0", "nobody":
            done = server.run("verify", path, "--person", person, user="clerk", check=False)
            assert done.returncode == 1 and "check the id" in done.stderr
    finally:
        server.client.records.share(None, agency="south")
    with pytest.raises(Refused, match="no other photo"):  # it must not vouch for itself
        server.client.verify(cast.photos[1], "P1")


def test_the_covered_list_is_the_same_for_any_shard_count(server, cast, gallery, extractor):
    photo = covered_photo(extractor, cast.photos[7], covers.sunglasses, 7)

    def lists():
        how = [{"rerank": each, "top": top} for each in Rerank for top in (2, 50)]
        return [order(server.client.search(photo, occluded=True, **each, **CASE)) for each in how]

    before = lists()
    assert all(short == long[:2] for short, long in zip(before[::2], before[1::2], strict=True))
    server.client.resize(shards=1)
    assert server.await_settled().shards == 1
    assert lists() == before


def test_enroll_flags_a_photo_under_the_wrong_state_id(server, cast, gallery, tmp_path):
    rows = {"right": (4, "P4"), "wrong": (5, "P6"), "first": (8, "P99"), "none": (9, "")}
    for name, (number, _) in rows.items():
        (tmp_path / f"{name}.jpg").write_bytes(another_photo(cast.photos[number]))
    lines = [f"{name},{name}.jpg,{person}" for name, (_, person) in rows.items()]
    (path := tmp_path / "new.csv").write_text("\n".join(["record_id,image,person_id", *lines]))
    done = server.run("enroll", path, "--agency", "north", "--verify", "--json")
    report = json.loads(done.stdout)
    assert (report["enrolled"], report["needs_review"]) == (4, ["wrong"])
    assert "unlike the others under its state id" in done.stderr
