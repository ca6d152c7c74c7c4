"""Guarantees 1 to 4, against brute force."""

import random
import tempfile
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stores import MODEL, entry, found, open_shard

from lab import reference
from lab.people import random_filter, random_record
from sketchid.records.codes import Race, Sex
from sketchid.records.filters import Filter
from sketchid.records.record import Record
from sketchid.shard.keys import keys_of_shard
from sketchid.shard.ranking import Query, merge


def history(rng, size, distinct_templates, people):
    """Enrollments, corrections and removals, and the gallery that they leave."""
    templates = [rng.randbytes(16) for _ in range(distinct_templates)]
    entries, gallery = [], {}
    for version in range(1, size + 1):
        identity = rng.choice(["a", "B", "ab", "é"]), str(rng.randrange(size))
        person = f"P{rng.randrange(people)}" if rng.random() < 0.6 else ""
        record = random_record(rng, *identity, person_id=person)
        template = rng.choice(templates) if rng.random() < 0.9 else None
        entries.append(entry(record, version, template))
        gallery[identity] = record, template
    return entries, [pair for pair in gallery.values() if pair[1]]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    size=st.sampled_from([0, 1, 7, 70, 400, 1500]),
    shards=st.integers(1, 7),
    distinct_templates=st.sampled_from([1, 3, 40, 2000]),
    people=st.sampled_from([1, 5, 300]),
    reopen=st.booleans(),
    together=st.sampled_from([1, 3, 4, 13]),
)
def test_any_shards_order_filter_and_k_give_the_brute_force_list(
    seed, size, shards, distinct_templates, people, reopen, together
):
    rng = random.Random(seed)
    entries, gallery = history(rng, size, distinct_templates, people)
    entries += rng.sample(entries, size // 5)  # retries
    rng.shuffle(entries)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        opened = []
        for number in range(shards):
            shard, keys = open_shard(folder / str(number)), keys_of_shard(number, shards)
            share = [each for each in entries if each.key in keys]
            for start in range(0, len(share), 300):
                shard.write(share[start : start + 300])
            if reopen:
                shard.store.close()
                shard = open_shard(folder / str(number), create=False)
            stack.callback(shard.store.close)
            opened.append(shard)
        queries = [
            Query(
                MODEL,
                rng.randbytes(32),
                rng.choice([1, 2, 10, 200, 5000][: rng.choice([3, 3, 3, 5])]),
                rng.choice([Filter(), random_filter(rng)]),
            )
            for _ in range(together)
        ]
        answers = zip(*(shard.search(queries) for shard in opened), strict=True)
        for query, shortlists in zip(queries, answers, strict=True):
            merged, wanted = merge(query, shortlists), query.filter
            scored = [(record, reference.dot(query.probe, codes)) for record, codes in gallery]
            listed = [(Record.from_text(**hit.record), hit.dot) for hit in merged.hits]
            assert listed == reference.ranked(scored, wanted, query.top)
            assert merged.searched == sum(reference.passes(record, wanted) for record, _ in gallery)
            assert merged.held == len(gallery)


def listed(tmp_path, records, wanted):
    shard = open_shard(tmp_path)
    shard.write([entry(record, 1) for record in records])
    kept = found(shard, wanted)
    shard.store.close()
    return [record.record_id for record in kept]


def test_unknown_is_not_excluded(tmp_path):
    records = [Record("a", race.value, race=race) for race in Race]
    records.append(Record("a", "woman", sex=Sex.FEMALE))
    wanted = Filter(Sex.MALE, Race.HISPANIC, (20, 30), date(2026, 1, 1))
    assert listed(tmp_path, records, wanted) == ["H", "O", "U", "W"]


@pytest.mark.parametrize(
    ("day", "kept"),
    [
        (date(2025, 2, 28), ["1989-03-01", "1990-01-01", "2000-02-28"]),
        (date(2025, 3, 1), ["1990-01-01", "2000-02-28", "2000-02-29", "2000-03-01"]),
    ],
)
def test_age_is_exact_on_the_day_of_the_offense(tmp_path, day, kept):
    births = [
        "1989-02-28",
        "1989-03-01",
        "1990-01-01",
        "2000-02-28",
        "2000-02-29",
        "2000-03-01",
        "2000-03-02",
    ]
    records = [Record("a", born, dob=date.fromisoformat(born)) for born in births]
    assert listed(tmp_path, records, Filter(age=(25, 35), offense_date=day)) == kept


def test_a_filter_spreads_evenly_over_the_shards():
    rng, wanted = random.Random(0), Filter(Sex.FEMALE, Race.ASIAN)
    records = [random_record(rng, "a", str(number)) for number in range(20_000)]
    keys = [entry(record, 1).key for record in records if reference.passes(record, wanted)]
    shares = [sum(key in keys_of_shard(shard, 5) for key in keys) for shard in range(5)]
    assert max(shares) < 1.15 * min(shares)


@given(st.integers(1, 256), st.binary(min_size=16, max_size=16) | st.just(b"\xff" * 16))
def test_every_key_is_in_exactly_one_shard(shards, key):
    assert sum(key in keys_of_shard(shard, shards) for shard in range(shards)) == 1
