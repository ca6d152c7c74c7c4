"""The evaluation: its rates on scores that are known, and the command on synthetic people."""

import base64
import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest, norm

from lab.commands import sketchid
from sketchid.face.rates import Rates
from sketchid.face.trials import EDGES, FOLDS, Photo, Protocol, Question, Results, Trial


def rates_of(trials, people=None, mates=None, **results):
    gallery = [Photo(Path(), f"P{n}") for n in range(people or len(trials))]
    protocol = Protocol(gallery, [Question(Path(), mate) for mate in mates or range(len(trials))])
    return Rates(protocol, Results(dict(enumerate(trials)), **results))


def evaluate(sample, model, *options, probes=None, gallery=None, **more):
    return sketchid(
        *("evaluate", "--gallery", gallery or sample / "gallery.csv", "--model", model),
        *("--probes", probes or sample / "probes.csv", *options),
        **more,
    )


def test_intervals_are_wilsons_and_count_a_person_once():
    trials = [Trial(rank=1)] * 17 + [Trial(rank=7), Trial(), Trial()]
    first = rates_of(trials).hits()[1]
    wilson = binomtest(17, 20).proportion_ci(method="wilson")
    assert (first.value, first.low, first.high) == pytest.approx((0.85, *wilson), abs=1e-4)
    assert rates_of(trials).hits()[10].value == 0.9
    assert rates_of(trials * 5, mates=[*range(20)] * 5).hits()[1] == first


def test_accept_and_miss_rates_are_those_of_known_distributions():
    rng = np.random.default_rng(0)
    impostors = np.histogram(rng.normal(size=10**6), [*EDGES, np.inf])[0]
    scores = zip(rng.normal(3, 1, 20_000), rng.normal(2, 1, 20_000), strict=True)
    rates = rates_of([Trial(1, score, rival) for score, rival in scores], impostors=impostors)
    for point in rates.true_accepts():
        assert point.threshold == pytest.approx(norm.isf(point.target), abs=0.03)
        assert point.estimate.value == pytest.approx(norm.sf(point.threshold - 3), abs=0.015)
    for point in rates.open_set_misses():
        assert point.threshold == pytest.approx(2 + norm.isf(point.target), abs=0.07)
        assert point.estimate.value == pytest.approx(norm.cdf(point.threshold - 3), abs=0.015)


def test_no_rate_is_given_that_the_data_are_too_few_to_show():
    impostors = np.histogram(np.zeros(500), [*EDGES, np.inf])[0]
    rates = rates_of([Trial(1, 5, 0)] * 20, impostors=impostors)
    assert [bool(point.estimate) for point in rates.true_accepts()] == [False, True]
    assert [bool(point.estimate) for point in rates.open_set_misses()] == [False, True, True]


def test_a_group_that_fills_the_lists_shows_it():
    # A fifth of the people, with half of each list, and every one of the misses.
    trials = [Trial(rank, listed=(2, 3, 10, 11)) for rank in (51, 1, 1, 50)]
    rates = rates_of(trials, people=20, mates=[0, 1, 18, 19])
    groups = rates.groups(["few"] * 4 + ["many"] * 16)
    assert [(g.miss_rate.value, g.false_listing.value) for g in groups.values()] == [
        (0.5, 2.5),
        (0, 0.625),
    ]


def test_the_report_is_one_file_that_names_nobody(sample, model, tmp_path):
    done = evaluate(sample, model, "--json", "--report", tmp_path / "r.html")
    report, page = json.loads(done.stdout), (tmp_path / "r.html").read_text()
    with (sample / "gallery.csv").open() as file:
        rows = list(csv.DictReader(file))
    men = sum(row["sex"] == "M" for row in rows)
    assert report["groups"]["sex"]["male"]["people"] == men
    assert report["filters"]["sex"]["kept"] == pytest.approx((men**2 + (30 - men) ** 2) / 900)
    assert report["filters"]["all of these"]["first"]["value"] >= report["hit_rates"]["1"]
    assert report["filters"]["all of these"]["listed"]["value"] == 1
    assert (len(report["folds"]), sum(fold["probes"] for fold in report["folds"])) == (FOLDS, 30)
    [plots] = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert b"<svg" in base64.b64decode(plots.removeprefix("data:image/svg+xml;base64,"))
    assert f"{report['hit_rates']['1']:.1%} [" in page
    assert not any(row[field] in page for row in rows for field in ("record_id", "name"))


def test_probes_that_were_trained_on_are_refused_under_any_name(sample, other_model, tmp_path):
    Image.open(sample / "sketches/S0-00003.jpg").save(tmp_path / "renamed.png")
    (tmp_path / "p.csv").write_text("image,record_id\nrenamed.png,S0-00003\n")
    done = evaluate(sample, other_model, probes=tmp_path / "p.csv", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "trained on 1 of the probes" in done.stderr


@pytest.mark.long
def test_cross_validation_never_trains_on_the_people_that_it_searches_for(sample, other_model):
    report = json.loads(evaluate(sample, other_model, "--cross-validate", "--json").stdout)
    assert (report["probes"], report["probes_with_trained_mates"]) == (30, 0)
    assert report["hit_rates"]["10"] > 0.6


def test_a_second_booking_is_a_mate_and_not_a_rival(sample, model, tmp_path):
    for name, source in ("a", "S0-00001"), ("b", "S0-00002"), ("c", "S0-00003"):
        shutil.copy(sample / f"photos/{source}.jpg", tmp_path / f"{name}.jpg")
    (tmp_path / "g.csv").write_text("id,image,sid\na,a.jpg,P1\nb,b.jpg,P1\nc,c.jpg,\n")
    probes = "".join(f"{sample}/photos/S0-0000{n}.jpg,b\n" for n in (1, 3))
    (tmp_path / "p.csv").write_text(f"image,record_id\n{probes}")
    files = {"gallery": tmp_path / "g.csv", "probes": tmp_path / "p.csv"}
    report = json.loads(evaluate(sample, model, "--json", "--kind", "photo", **files).stdout)
    assert (report["ranks"], report["subjects"]) == ([1, 2], 1)
    assert "no face embedding" in report["warnings"][0]
