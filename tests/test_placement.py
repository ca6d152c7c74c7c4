from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sketchid.cluster.placement import plan_homes

NODE_SETS = st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True).map(sorted)


@given(st.integers(1, 24), st.integers(1, 3), st.lists(NODE_SETS, min_size=1, max_size=4))
def test_homes_are_distinct_even_and_stable(shards, replicas, node_sets):
    homes = [[] for _ in range(shards)]
    for nodes in node_sets:
        homes = plan_homes(homes, nodes, replicas)
        assert all(
            len(set(home) & set(nodes)) == len(home) == min(replicas, len(nodes)) for home in homes
        )
        loads = Counter(node for home in homes for node in home)
        assert max(loads.values()) - min(loads[node] for node in nodes) <= 1
        assert plan_homes(homes, nodes, replicas) == homes


def test_a_new_node_moves_only_its_own_share():
    before = plan_homes([[] for _ in range(12)], list("abc"), 2)
    after = plan_homes(before, list("abcd"), 2)
    assert sum(len(set(new) - set(old)) for old, new in zip(before, after, strict=True)) == 6
