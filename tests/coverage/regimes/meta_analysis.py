import numpy as np

from tests.coverage.regime import any_unit, regime, simulated


def _studies(rng, se, mu, tau, deviations=None, **params):
    effects = mu + tau * (rng.normal(size=len(se)) if deviations is None else deviations) + rng.normal(0, se)
    return simulated("meta_analysis", {"effect": effects, "se": se}, {"mu": mu}, **params)


@regime
def three_studies_that_disagree(rng):
    return _studies(rng, rng.uniform(0.05, 0.2, 3), 0.3, 0.5)


@regime
def twenty_studies_in_any_units(rng):
    unit = any_unit(rng)
    case = _studies(rng, unit * rng.lognormal(0, 0.7, 20), 40 * unit, unit)
    case.truths["tau"] = unit
    return case


@regime
def one_huge_study_among_small_ones(rng):
    return _studies(rng, np.array([0.005, *rng.uniform(0.2, 0.6, 6)]), -0.2, 0.15)


@regime(is_sound=False)
def outlying_studies(rng):
    return _studies(rng, rng.uniform(0.05, 0.2, 15), 0.3, 0.1, rng.standard_t(2, 15))
