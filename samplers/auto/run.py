"""Samples a checked job: surveys its posterior, then tries and decides in turn until the policy stops."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.auto.attempt import Attempt, Judgement, compile_recorder
from drawbridge.samplers.auto.part import Part, Run
from drawbridge.samplers.auto.policy import Extend, GiveUp, Retry, Situation, decide, first_draws, open_with
from drawbridge.samplers.auto.report import report, report_nothing
from drawbridge.samplers.chains.posterior import Posterior, Stopwatch
from drawbridge.samplers.chains.runner import Chain, DeadlinePassed, Watch
from drawbridge.samplers.compiler.graph import Node
from drawbridge.samplers.diagnostics import notices
from drawbridge.samplers.diagnostics.diagnose import summary_seconds
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.errors import SamplingFailed
from drawbridge.samplers.methods.registry import NUTS, Strategy
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.plan import Plan
from drawbridge.samplers.posterior.effects.reading import NormalRows
from drawbridge.samplers.posterior.rewrites import Formulation, formulate
from drawbridge.samplers.result import Result, Seconds
from drawbridge.samplers.search.effects.sweeps import Unsuited
from drawbridge.samplers.search.survey import Survey, survey_effects, survey_posterior


def sample_plan(plan: Plan, store: DrawStore, monitor: Monitor) -> tuple[Result, float]:
    """Sample into `store`. Returns the sampler's part of the result, and the draws' relative effective size."""
    job, started, compile_time = plan.job, time.perf_counter(), Stopwatch()
    monitor.report("compiling", 0.0)
    watch = Watch(monitor, job.timeout)
    watch.reserved = summary_seconds(plan.columns)
    spare, *chains = (Chain(seed, watch) for seed in np.random.SeedSequence(job.seed).spawn(1 + job.sampler.chains))
    with compile_time.running():
        started_nodes = {node for values in plan.starts or () for node in values}
        formulation = formulate(plan.model, plan.nodes, job.sampler.traits.is_automatic, started_nodes)

    last, reasons, judging, timed_out = None, list[str](), 0.0, True
    run = Run(plan, chains, spare, watch)
    with suppress(DeadlinePassed):
        formulation, surveys = _survey_parts(run, formulation, compile_time)
        for last, new_reasons in _outcomes(run, formulation, surveys, store):
            reasons += new_reasons
            judging += last.seconds
        timed_out = last is None or last.tries[0].timed_out
    result = report(plan, formulation, last, reasons) if last else report_nothing(plan, store, monitor)
    sampling = time.perf_counter() - started - compile_time.seconds - judging
    return replace(
        result,
        warnings=[*result.warnings, *([notices.deadline(result.draws)] if timed_out else [])],
        density_evaluations=run.evaluations + spare.stream.evaluations,
        seconds=Seconds(compile_time.seconds, sampling, judging),
    ), last.diagnosis.relative_ess if last else 1.0


def _survey_parts(
    run: Run, formulation: Formulation, compile_time: Stopwatch
) -> tuple[Formulation, dict[Posterior, Survey]]:
    """The formulation to sample, with the survey of each of its parts.

    That is its fallback if a filter proves inaccurate where the chains would start, or its effects too costly.
    """
    is_hot = not (formulation.effects and isinstance(formulation.effects.rows, NormalRows))
    posteriors = [Posterior(run.plan, model, compile_time, is_density_hot=is_hot) for model in formulation.parts]
    run.watch.report("starting", 0.0)
    try:
        if effects := formulation.effects:
            return formulation, {posteriors[0]: survey_effects(posteriors[0], effects, run.plan.job.sampler, run.spare)}
        surveys = {posterior: _survey(run, posterior) for posterior in posteriors}
        if not formulation.marginal or all(map(formulation.marginal.is_accurate, _starting_values(surveys))):
            return formulation, surveys
    except SamplingFailed, Unsuited:  # The model as written can name the statement that is at fault.
        if not formulation.fallback:
            raise
    assert formulation.fallback
    return _survey_parts(run, formulation.fallback, compile_time)


def _starting_values(surveys: Mapping[Posterior, Survey]) -> Iterator[dict[Node, Floats]]:
    """For each chain, those of every part's parameters."""
    for points in zip(*(survey.points for survey in surveys.values()), strict=True):
        values: dict[Node, Floats] = {}
        for (posterior, survey), point in zip(surveys.items(), points, strict=True):
            values |= posterior.values_at(point, survey.centring)
        yield values


def _outcomes(
    run: Run, formulation: Formulation, surveys: Mapping[Posterior, Survey], store: DrawStore
) -> Iterator[tuple[Judgement, list[str]]]:
    """Each outcome, with the reasons for the strategies that are new in it. Raises `DeadlinePassed`."""
    plan, settings = run.plan, run.plan.job.sampler
    posteriors = list(surveys)
    situations = [Situation(survey, settings, plan.most_draws) for survey in surveys.values()]
    retries = dict(enumerate(map(open_with, situations)))
    parts: dict[int, Part] = {}
    recorder = compile_recorder(posteriors, formulation.stored)
    while retries:
        for index, retry in retries.items():
            survey = situations[index].survey
            survey = _recentred(run, posteriors[index], survey) if retry.strategy.tempered else survey
            situations[index] = replace(situations[index], survey=survey)
            parts[index] = Part(run, posteriors[index], survey, retry.strategy)
        attempt = Attempt(run, list(parts.values()), recorder, store)
        strategies = [part.strategy for part in parts.values()]
        draws = settings.draws or first_draws(strategies, attempt.operations_per_draw, plan.columns)
        reasons, retries = [retry.reason for retry in retries.values()], {}
        while draws and not retries:
            outcome = attempt.sample_up_to(draws)
            yield outcome, reasons
            situations = [
                replace(now, tries=(*now.tries, new)) for now, new in zip(situations, outcome.tries, strict=True)
            ]
            decisions, reasons = list(map(decide, situations)), []
            retries = {index: each for index, each in enumerate(decisions) if isinstance(each, Retry)}
            extensions = [each.draws for each in decisions if isinstance(each, Extend)]
            draws = 0 if GiveUp() in decisions else max(extensions, default=0)
        if retries and formulation.effects and formulation.fallback:  # Any other sampler needs the search for modes.
            reasons = [retries[0].reason]
            for outcome, more in _outcomes(
                run, *_survey_parts(run, formulation.fallback, posteriors[0].compile_time), store
            ):
                yield outcome, [*reasons, *more]
            return


def _survey(run: Run, posterior: Posterior) -> Survey:
    survey = survey_posterior(posterior, run.plan.job.sampler, run.spare)
    if not (survey.improper or len(posterior.hierarchy)) and posterior.has_hierarchy and posterior.flat.any():
        # Infinite mass where a hierarchy's scale vanishes (Hobert and Casella 1996) shows only when it is non-centred.
        other = Posterior(run.plan, posterior.model, posterior.compile_time, recentres=True)
        if len(other.hierarchy):
            survey = replace(survey, improper=survey_posterior(other, run.plan.job.sampler, run.spare).improper)
    return _recentred(run, posterior, survey) if len(survey.modes) > 1 or survey.humps else survey


def _recentred(run: Run, posterior: Posterior, survey: Survey) -> Survey:
    """Learns the hierarchies' centring in a pilot, and searches again under it.

    All the rungs of a ladder share one centring. And under a wrong one, climbs stall along a ridge as if on many modes.
    """
    if not len(posterior.hierarchy) or survey.improper or survey.is_recentred:
        return survey
    pilot = Part(
        run, posterior, replace(survey, modes=(), humps=(), heavy_tails=(), nearly_gaussian=False), Strategy(NUTS)
    )
    found = survey_posterior(posterior, run.plan.job.sampler, run.spare, pilot.walkers)
    return replace(found, is_recentred=True, symmetry=found.symmetry or survey.symmetry)
