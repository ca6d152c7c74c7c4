import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.commands import eventually
from sketchid.cluster import passes
from sketchid.cluster.errors import Unavailable
from sketchid.cluster.reads import Answers


class Shards:
    """Two, which answer each query with itself, once they are let go."""

    def __init__(self):
        self.asked, self.go = queue.SimpleQueue(), threading.Event()

    def __call__(self, queries):
        self.asked.put(list(queries))
        assert self.go.wait(30)
        if "fail" in queries:
            raise Unavailable("down")
        return Answers([list(queries)] * 2, 2)


@pytest.fixture
def busy(monkeypatch):
    """A pass is under way."""
    monkeypatch.setattr(passes, "PASS_SECONDS", 30)
    shards = Shards()
    shared = passes.Passes(shards)
    with ThreadPoolExecutor(8) as pool:
        pool.submit(shared.search, ["first"])
        assert shards.asked.get(timeout=30) == ["first"]
        yield shards, shared, pool
        shards.go.set()


def test_those_who_wait_share_the_next_pass_and_get_their_own_answers(busy):
    shards, shared, pool = busy
    waiting = {query: pool.submit(shared.search, list(query)) for query in ("a", "bc")}
    eventually(lambda: len(shared._next.queries) == 3)
    shards.go.set()
    assert sorted(shards.asked.get(timeout=30)) == list("abc")
    assert all(each.result() == Answers([list(query)] * 2, 2) for query, each in waiting.items())
    assert shared.count == 2


def test_a_failed_pass_fails_all_its_searches_and_no_later_one(busy):
    shards, shared, pool = busy
    waiting = [pool.submit(shared.search, [query]) for query in ("fail", "other")]
    eventually(lambda: len(shared._next.queries) == 2)
    shards.go.set()
    assert all(isinstance(each.exception(), Unavailable) for each in waiting)
    assert shared.search(["later"]).results == [["later"]] * 2


def test_a_pass_that_is_held_up_does_not_hold_up_the_next(busy, monkeypatch):
    shards, shared, pool = busy
    monkeypatch.setattr(passes, "PASS_SECONDS", 0.01)
    pool.submit(shared.search, ["next"])
    assert shards.asked.get(timeout=10) == ["next"]
