"""The policy as a table: a survey and the tries so far, and what is decided."""

import math
from dataclasses import replace

import numpy as np
import pytest

from drawbridge.samplers.auto.policy import Accept, Extend, GiveUp, Retry, Situation, Try, decide, open_with
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.gaussian import Gaussian
from drawbridge.samplers.job import METHODS, Method, SamplerSettings
from drawbridge.samplers.methods.registry import GIBBS, INDEPENDENCE, NUTS, RANDOM_WALK, SAMPLERS, Strategy
from drawbridge.samplers.posterior.structure import Structure
from drawbridge.samplers.search.approximation import Approximation
from drawbridge.samplers.search.modes import Mode
from drawbridge.samplers.search.proposals.proposal import Proposal
from drawbridge.samplers.search.survey import Survey
from drawbridge.samplers.search.symmetry import Symmetry

PLAIN, TEMPERED = Strategy(NUTS), Strategy(NUTS, tempered=True)
GOOD = Try(PLAIN, converged=True, ess=3000, transitions=4000)
SLOW = replace(GOOD, converged=False, ess=300, r_hat=1.02)
DIVERGED = replace(SLOW, divergences=100)
APART = replace(SLOW, r_hat=2.0, ess=5)


def mode(centre):
    return Mode(Approximation(Gaussian(np.array([centre]), np.ones(1)), np.zeros((1, 1)), np.zeros(1)), 0.0, [])


def situation(tries=(), survey=None, **settings):
    return Situation(survey or Survey(), SamplerSettings(**settings), 10**6, tries)


def test_every_method_has_traits_and_a_way_to_run():
    assert set(METHODS) == set(Method.__args__)
    assert all(name in SAMPLERS or traits.tempers or traits.is_automatic for name, traits in METHODS.items())


@pytest.mark.parametrize(
    ("survey", "settings", "strategy"),
    [
        (Survey(modes=[mode(0)]), {}, PLAIN),
        (Survey(modes=[mode(0), mode(9)]), {}, TEMPERED),
        (Survey(modes=[mode(0), mode(0)]), {}, TEMPERED),
        (Survey(modes=[mode(0), mode(9)], improper=["x"]), {}, PLAIN),
        (Survey(modes=[mode(0), mode(9)]), {"method": "random_walk"}, Strategy(RANDOM_WALK)),
        (Survey(modes=[mode(0), mode(9)], structure=Structure(has_discrete=True)), {}, PLAIN),
        (Survey(modes=[mode(0), mode(9)], symmetry=Symmetry("sign", ["x"], []), step_cost=10**9), {}, PLAIN),
        (Survey(), {"method": "tempering"}, TEMPERED),
        (Survey(structure=Structure(continuous_size=0)), {}, Strategy(GIBBS)),
        (Survey(structure=Structure(continuous_size=0)), {"method": "tempering"}, Strategy(GIBBS, tempered=True)),
        (Survey(structure=Structure(60, mixed_prior="b"), step_cost=5000), {}, TEMPERED),
        (Survey(structure=Structure(60, mixed_prior="b"), step_cost=10**6), {}, PLAIN),
    ],
)
def test_the_first_strategy(survey, settings, strategy):
    assert open_with(situation((), survey, **settings)).strategy == strategy


def test_a_proposal_that_fits_is_used():
    proposal = Proposal([])
    assert open_with(situation((), Survey(modes=[mode(0)], proposal=proposal))).strategy.sampler is INDEPENDENCE


PROPOSED = replace(SLOW, strategy=Strategy(INDEPENDENCE), ess=900)
NO_DATA = {"survey": Survey(structure=Structure(can_be_drawn=True))}
DECISIONS = {
    "converged": ([GOOD], {}, Accept()),
    "converged at the deadline": ([replace(GOOD, timed_out=True, round_trips=100)], {}, Accept()),
    "not by the deadline": ([replace(DIVERGED, timed_out=True)], {}, GiveUp()),
    "few round trips are cheap": ([replace(GOOD, round_trips=200)], {}, Extend(2000)),
    "few round trips are dear": ([replace(GOOD, round_trips=200, operations=budget.RUN)], {}, Accept()),
    "improper": ([replace(DIVERGED, objection="improper_posterior")], {}, GiveUp()),
    "a little slow": ([SLOW], {}, Extend(2000)),
    "very slow": ([replace(SLOW, ess=50)], {}, Extend(4000)),
    "slow with given draws": ([SLOW], {"draws": 1000}, GiveUp()),
    "at the cap": ([replace(SLOW, draws=256_000, r_hat=1)], {}, GiveUp()),
    "the budget is spent": ([replace(APART, draws=4000, operations=2 * budget.RUN)], {}, GiveUp()),
    "min_ess asks for more": ([replace(SLOW, draws=4000, operations=2 * budget.RUN)], {}, Extend(8000)),
    "run off": ([replace(SLOW, has_run_off=True, r_hat=1)], {}, GiveUp()),
    "no data": ([DIVERGED], NO_DATA, Strategy(GIBBS)),
    "walls": ([replace(DIVERGED, walls=95)], {}, Strategy(RANDOM_WALK)),
    "divergences": ([DIVERGED], {}, Strategy(NUTS, retries=1)),
    "a few divergences and slow": ([replace(SLOW, divergences=2)], {}, Strategy(NUTS, retries=1)),
    "a few divergences that are cheap to settle": ([replace(GOOD, divergences=1)], {}, Strategy(NUTS, retries=1)),
    "a few that are dear": ([replace(GOOD, divergences=1, operations=budget.RUN)], {}, Accept()),
    "a few that gather": (
        [replace(SLOW, divergences=3, objection="divergences", strategy=Strategy(NUTS, retries=1))],
        {},
        Strategy(NUTS, retries=2),
    ),
    "a wall made by rounding": ([replace(DIVERGED, walls=95, objection="rounding")], {}, GiveUp()),
    "a mode that is never reached": (
        [replace(SLOW, strategy=TEMPERED, draws=8000, objection="multimodal")],
        {},
        GiveUp(),
    ),
    "a symmetry": ([replace(APART, objection="symmetry")], {}, GiveUp()),
    "a discrete value that is cut off": ([replace(SLOW, objection="stuck_discrete")], {}, TEMPERED),
    "divergences to the last": ([replace(DIVERGED, strategy=Strategy(NUTS, retries=2))], {}, GiveUp()),
    "a named method never retries": ([DIVERGED], {"method": "nuts"}, GiveUp()),
    "proposals lack only draws": ([PROPOSED], {}, Extend(2000)),
    "proposals fail their check": ([replace(PROPOSED, objection="narrow_proposal")], {}, PLAIN),
    "proposals stick": ([replace(PROPOSED, ess=100)], {}, PLAIN),
    "proposals still disagree": ([replace(PROPOSED, draws=4000, ess=3000)], {}, PLAIN),
    "apart at first": ([APART], {}, Extend(4000)),
    "still apart": ([APART, replace(APART, draws=4000)], {}, TEMPERED),
    "standing apart": ([replace(APART, r_hat=math.inf)], {"draws": 1000}, TEMPERED),
    "apart though tempered": ([APART, replace(APART, strategy=TEMPERED, draws=16_000)], {}, GiveUp()),
}


@pytest.mark.parametrize(("tries", "given", "expected"), DECISIONS.values(), ids=DECISIONS)
def test_the_decision_after_a_try(tries, given, expected):
    decision = decide(situation(tries, **given))
    assert (decision.strategy if isinstance(decision, Retry) else decision) == expected
