"""What holds for every method: seeds, extension, `min_ess`, deadlines and cancellation."""

import itertools
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from drawbridge.samplers.auto import attempt, policy
from drawbridge.samplers.chains import runner as chains
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.errors import Cancelled
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.job import parse_job
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import check_job
from tests.samplers.jobs import codes, custom, family, mixture, row, run

METHODS = ["auto", "nuts", "random_walk", "metropolis_hastings", "gibbs", "tempering"]
NORMAL = family("normal", mean=0, sd=1)
REGRESSION = custom(
    "b[2] ~ normal(0, 3); s ~ gamma(2, 2); y ~ normal(b[0] + b[1] * x, s); new = random(normal(b[0], s))",
    x=[0, 1, 2, 3],
    y=[1, 0, 3, 4],
)
MIXED = custom("k ~ poisson(5); r ~ gamma(2, 1); y ~ poisson(r * (1 + k))", y=[7, None, 9])


class Cores(Monitor):
    def cores(self):
        return 3


@pytest.mark.parametrize(
    ("target", "method"),
    [*((REGRESSION, method) for method in METHODS), (MIXED, "auto"), (mixture([0.3, 0.7], [0, 30], [1, 1]), "auto")],
)
def test_a_seed_gives_the_same_draws_whatever_the_threads_and_blocks(monkeypatch, target, method):
    alone, other_seed = run(target, method=method), run(target, seed=2, method=method)
    monkeypatch.setattr(chains, "THREAD_SECONDS", 0.0)
    monkeypatch.setattr(chains, "BLOCK_SECONDS", 2e-3)
    threaded = run(target, method=method, monitor=Cores())
    assert threaded.result.summary == alone.result.summary
    for name, draws in alone.samples.items():
        np.testing.assert_array_equal(threaded.samples[name], draws)
        assert not np.array_equal(other_seed.samples[name], draws)
        assert not np.array_equal(draws[0], draws[1])


@pytest.mark.parametrize("method", METHODS)
def test_chains_are_extended_at_fixed_counts_until_min_ess(method):
    fit = run(NORMAL, method=method, min_ess=12_000)
    assert fit.result.converged
    assert min(row(fit, "x").ess_bulk, row(fit, "x").ess_tail) >= 12_000
    assert fit.result.draws in [1000 * 2**power for power in range(1, 8)]
    assert f"extended to {fit.result.draws:,} draws" in fit.result.explanation
    np.testing.assert_array_equal(run(NORMAL, method=method, draws=fit.result.draws).samples["x"], fit.samples["x"])


def test_a_given_number_of_draws_is_not_extended():
    fit = run(NORMAL, draws=200, min_ess=5000)
    assert (fit.result.converged, fit.result.draws, fit.result.method) == (False, 200, "nuts")
    assert "low_ess" in codes(fit)


def test_extension_stops_at_the_cap(monkeypatch):
    monkeypatch.setattr(policy, "MAX_DRAWS", 3000)
    monkeypatch.setattr(policy, "DRAWS_PER_ESS", 1)
    fit = run(NORMAL, method="random_walk", step_size=2.4, min_ess=1200, chains=1)
    assert (fit.result.converged, fit.result.draws) == (False, 3000)


def test_extension_stops_at_the_limit_on_output():
    plan = check_job(parse_job({"target": NORMAL, "sampler": {"min_ess": 1e5}, "seed": 1}))
    assert fit_plan(replace(plan, max_output_bytes=8 * 4 * 2500), MemoryStore(), Monitor()).draws == 2500


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("warmup", [0, 7, 333])
def test_the_warm_up_is_as_long_as_asked(method, warmup):
    assert run(REGRESSION, method=method, warmup=warmup, draws=5).result.warmup == warmup


def test_thinning_keeps_every_nth_draw():
    every, thinned = (run(NORMAL, method="random_walk", draws=600 // thin, thin=thin) for thin in (1, 3))
    np.testing.assert_array_equal(thinned.samples["x"], every.samples["x"][:, 2::3])
    assert thinned.result.acceptance_rate == every.result.acceptance_rate


class Clock(Monitor):
    """Stands in for the runner's, and jumps an hour once a phase has made progress."""

    def __init__(self, monkeypatch, phase):
        self._phase, self._now, self.perf_counter = phase, 0.0, time.perf_counter
        monkeypatch.setattr(chains, "time", self)

    def monotonic(self):
        return self._now

    def report(self, phase, fraction):
        self._now += 3600 * (phase == self._phase and (fraction > 0 or phase != "sampling"))


@pytest.mark.parametrize("method", METHODS)
def test_a_deadline_keeps_the_draws_so_far(monkeypatch, method):
    fit = run(NORMAL, method=method, draws=10**6, timeout=60, monitor=Clock(monkeypatch, "sampling"))
    assert "deadline" in codes(fit)
    assert 0 < fit.result.draws < 10**6
    np.testing.assert_array_equal(fit.samples["x"], run(NORMAL, method=method, draws=fit.result.draws).samples["x"])


def test_an_extension_leaves_time_for_its_summary(monkeypatch):
    ticks = itertools.count(step=100)  # Each summary seems to take 100 s.
    monkeypatch.setattr(attempt, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    fit = run(NORMAL, min_ess=1e5, timeout=60)
    assert (fit.result.draws, "deadline" in codes(fit)) == (1000, True)


@pytest.mark.parametrize("phase", ["starting", "warmup"])
def test_a_deadline_before_any_draw_is_no_answer(monkeypatch, phase):
    fit = run(REGRESSION, timeout=60, monitor=Clock(monkeypatch, phase))
    assert (fit.result.converged, fit.result.draws, fit.samples["b"].shape) == (False, 0, (4, 0, 2))
    assert "deadline" in codes(fit)


class Canceller(Monitor):
    """Cancels after `patience` reports of a phase, and counts the reports that come after."""

    def __init__(self, phase, patience):
        self._phase, self._patience, self.later_reports = phase, patience, -1

    def report(self, phase, fraction):
        self._patience -= phase == self._phase
        if self._patience < 0:
            self.later_reports += 1
            raise Cancelled


@pytest.mark.parametrize(
    ("phase", "patience"), [("compiling", 0), ("starting", 1), ("warmup", 0), ("sampling", 0), ("diagnostics", 1)]
)
def test_cancellation_ends_any_phase(phase, patience):
    rows = np.random.default_rng(0).normal(size=50_000)
    monitor = Canceller(phase, patience)
    with pytest.raises(Cancelled):
        run(custom("m ~ normal(0, 9); y ~ cauchy(m, 1)", y=rows), draws=20, monitor=monitor)
    assert monitor.later_reports == 0


@pytest.mark.parametrize("method", METHODS)
def test_cancellation_reaches_inside_one_endless_draw_or_warm_up(method):
    target = custom("m[50] ~ logistic(0, 1); y ~ cauchy(sum(m), 1)", y=1)
    for phase, sampler in (("sampling", {"thin": 10**6, "draws": 1000}), ("warmup", {"warmup": 10**9})):
        with pytest.raises(Cancelled):
            run(target, method=method, monitor=Canceller(phase, 3), **sampler)
