"""The scan at sizes where its buffers fill and its bar rises, with no store behind it."""

import numpy as np
import pytest

from sketchid.face.template import unpack
from sketchid.shard.headcount import count_people, sample
from sketchid.shard.index import Index
from sketchid.shard.ranking import Query
from sketchid.shard.rows import scan_row

SIZE = 20_000


def crowd(rng):
    rows = np.zeros(SIZE, scan_row(32))
    rows["cell"], rows["bucket"] = np.arange(SIZE), rng.integers(0, 9, SIZE)
    rows["key"], rows["template"] = (rng.integers(0, 256, (SIZE, n)) for n in (16, 32))
    rows["person"] = rng.integers(-(2**63), 2**63, (SIZE, 2))
    return rows


@pytest.mark.parametrize("people", [SIZE, 3000, 150])
@pytest.mark.parametrize("order", ["random", "rising", "all tied"])
def test_the_contenders_are_each_top_persons_best_rows_and_no_others(people, order):
    rng = np.random.default_rng(people)
    rows, probes = crowd(rng), rng.integers(-128, 128, (6, 64), np.int8)
    owners = rng.integers(0, people, SIZE)
    rows["person"] = rows["person"][owners]
    rows["person"][::2, 1] = rows["person"][1, 1]  # many keys that differ in one half only
    owners = np.unique(rows["person"], axis=0, return_inverse=True)[1]
    if order == "all tied":
        rows["template"] = rows["template"][0]
    if order == "rising":  # every row beats all before it
        rows["bucket"] = 0
        rows["template"] = rows["template"][
            np.argsort(unpack(rows["template"]) @ probes[0].astype(int))
        ]
    index = Index(32)
    index.add(rows.tobytes())
    queries = [
        Query("", probe.tobytes(), top) for probe, top in zip(probes, [200, 1, 7] * 2, strict=True)
    ]
    for probe, query, found in zip(probes, queries, index.search(queries), strict=True):
        dots = unpack(rows["template"]) @ probe.astype(int)
        best = np.full(owners.max() + 1, dots.min())
        np.maximum.at(best, owners, dots)
        right = (dots == best[owners]) & (dots >= np.sort(best)[-query.top :][0])
        keys = (key[2:] for key in found.row_keys.tolist())
        assert sorted(zip(found.dots, keys, strict=True)) == sorted(
            zip(dots[right], map(bytes, rows["key"][right]), strict=True)
        )
        assert found.searched == SIZE


def test_growing_moves_no_row_and_a_removed_row_is_used_again():
    rows, index = crowd(np.random.default_rng(0)), Index(32)
    index.add(rows[:1].tobytes())
    address = index._codes.ctypes.data
    index.add(rows[1:].tobytes())
    blocks = index._blocks
    for cell in range(1000):
        index.remove(cell)
    index.add(rows[:1000].tobytes())
    assert (index._codes.ctypes.data, index._blocks, index.count) == (address, blocks, SIZE)
    assert all(index.holds(rows[at : at + 1].tobytes()) for at in range(0, SIZE, 50))


@pytest.mark.parametrize(("records", "people"), [(0, 1), (5000, 3000), (400_000, 150_000)])
def test_people_are_counted_once_across_shards(records, people):
    rng = np.random.default_rng(records)
    keys = rng.choice(rng.integers(0, 2**64, people, np.uint64), records)
    count, is_estimate = count_people([sample(each, 0) for each in np.array_split(keys, 3)])
    assert is_estimate == (records > 5000)
    assert count == pytest.approx(len(set(keys)), rel=0.02 * is_estimate)
