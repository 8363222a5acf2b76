from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drawbridge.app.jobs.retention import Stored, choose_evictions


@pytest.mark.parametrize(
    ("oldest_first", "evicted"),
    [
        ("A10 A10 B30", ""),
        ("A1 A2 B64", "B64"),
        ("A5 A6 B20 B21 B4", "B20"),
        ("A1 A2 A30 A25", "A30"),
        ("A10 B11 A12 B13 A14 B15", "B11 A10 B13"),
    ],
)
def test_evictions_within_a_budget_of_50(oldest_first, evicted):
    jobs = [Stored(name[0], name, int(name[1:])) for name in oldest_first.split()]
    assert {job.id for job in choose_evictions(jobs, 50)} == set(evicted.split())


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(1, 60)), max_size=20), st.integers(1, 200))
def test_the_rest_fits_no_eviction_is_needless_and_an_owner_within_its_share_loses_nothing(sizes, budget):
    jobs = [Stored(owner, str(number), size) for number, (owner, size) in enumerate(sizes)]
    held = Counter()
    for job in jobs:
        held[job.owner] += job.size
    evicted = choose_evictions(jobs, budget)
    kept = held.total() - sum(job.size for job in evicted)
    assert kept <= budget
    for job in evicted:
        assert kept + job.size > budget
        assert held[job.owner] > budget / len(held)


def test_named_fits_count_against_their_owner_and_cost_no_one_else():
    named, own, other = Stored("a", "named", 60, is_spared=True), Stored("a", "own", 5), Stored("b", "other", 20)
    assert choose_evictions([other, named, own], 50) == [own]
