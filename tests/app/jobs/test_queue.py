import itertools
import random
from collections import Counter

import pytest
import sqlalchemy as sa

from drawbridge.app.jobs import queue, transitions
from drawbridge.app.jobs.database import migrate
from drawbridge.app.jobs.messages import Success
from drawbridge.app.jobs.queue import Vacancy
from drawbridge.app.jobs.transitions import Interruption, JobAttempt

REGULAR, EXPRESS = Vacancy(express=False), Vacancy(express=True)
NUMBERS = itertools.count()


@pytest.fixture
def connection():
    engine = sa.create_engine("sqlite://")
    with engine.begin() as opened:
        migrate(opened)
        yield opened
    engine.dispose()


def submit(connection, owners, cost=1):
    ids = [f"{owner}{next(NUMBERS)}" for owner in owners]
    for job_id in ids:
        transitions.insert(connection, [b"{}"], id=job_id, owner=job_id[0], seed=1, cost=cost)
    return ids


def finish(connection, job):
    transitions.succeed(connection, JobAttempt(job.id, job.attempt), Success(b"{}", True, 1))


def test_a_lone_owner_gets_every_place_in_order_of_arrival(connection):
    ids = submit(connection, "AAAA")
    assert [queue.claim(connection, REGULAR).id for _ in ids] == ids
    assert queue.claim(connection, REGULAR) is None


@pytest.mark.parametrize("place", [REGULAR, EXPRESS])
def test_owners_take_turns_at_a_single_place(connection, place):
    submit(connection, "AAAAABBCC")
    served = []
    while job := queue.claim(connection, place):
        served.append(job.owner)
        finish(connection, job)
    assert sorted(served[:3]) == sorted(served[3:6]) == ["A", "B", "C"]


@pytest.mark.parametrize("seed", range(3))
def test_a_free_place_goes_to_an_owner_with_the_fewest_running(connection, seed):
    rng, waiting, running = random.Random(seed), Counter(), []
    for _ in range(150):
        arrivals = rng.choices("AAAABBC", k=rng.randrange(3))
        submit(connection, arrivals)
        waiting.update(arrivals)
        if len(running) == 4:
            finish(connection, running.pop(rng.randrange(4)))
        held = Counter(job.owner for job in running)
        job = queue.claim(connection, REGULAR)
        assert bool(job) == bool(+waiting)
        if job:
            assert held[job.owner] == min(held[owner] for owner in +waiting)
            waiting[job.owner] -= 1
            running.append(job)


def test_a_trial_in_the_express_lane_does_not_cost_the_next_free_place(connection):
    submit(connection, "AAA", cost=None)
    first = queue.claim(connection, REGULAR)
    submit(connection, "B")
    trial = queue.claim(connection, EXPRESS)
    finish(connection, first)
    assert queue.claim(connection, REGULAR) is None
    transitions.interrupt(connection, JobAttempt(trial.id, 1), Interruption.OUTRAN_EXPRESS)
    assert queue.claim(connection, REGULAR).id == trial.id


def test_the_running_limit_holds_over_both_lanes(connection):
    submit(connection, "AAAAB")
    places = [Vacancy(express, max_running=2) for express in (False, False, True, False, True)]
    assert Counter(job.owner for place in places if (job := queue.claim(connection, place))) == {"A": 2, "B": 1}


def test_the_express_lane_takes_the_cheapest_or_the_newest(connection):
    _, (cheapest,), (newest,) = (submit(connection, "A", cost) for cost in (5, 1, 9))
    assert queue.claim(connection, Vacancy(True, newest_first=True)).id == newest
    assert queue.claim(connection, EXPRESS).id == cheapest


def test_only_the_longer_backlog_yields_the_express_lane(connection):
    submit(connection, "AAA")
    assert not queue.should_yield(connection, "A", EXPRESS)
    submit(connection, "B")
    assert queue.should_yield(connection, "A", EXPRESS)
    assert not queue.should_yield(connection, "B", EXPRESS)
