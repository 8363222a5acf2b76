import numpy as np

from tests.coverage.regime import any_unit, regime, simulated

DOSES = np.repeat([0, 0.1, 0.3, 1, 3, 10], 3)


def _share(doses, ec50, hill):
    return doses**hill / (doses**hill + ec50**hill)


def _assay(rng, ec50, hill, noise, doses=DOSES):
    dose_unit, unit = any_unit(rng), any_unit(rng)
    data = {"dose": doses * dose_unit, "response": unit * (100 - 100 * _share(doses, ec50, hill) + noise)}
    return simulated("dose_response", data, {"ec50": ec50 * dose_unit, "hill": hill, "plateau": 0})


@regime
def a_whole_curve_in_any_units(rng):
    return _assay(rng, 10 ** rng.uniform(-0.4, 0.1), rng.uniform(1, 2), rng.normal(0, 3, 18))


@regime
def a_steep_curve(rng):
    return _assay(rng, rng.uniform(1, 2), 5, rng.normal(0, 3, 24), np.repeat(2.0 ** np.arange(-3, 5), 3) ** 0.5)


@regime(is_sound=False)
def an_ec50_beyond_the_top_dose(rng):
    return _assay(rng, rng.uniform(15, 60), 1, rng.normal(0, 1, 18))


@regime(is_sound=False)
def outlying_wells(rng):
    return _assay(rng, 0.7, 1.5, 2 * rng.standard_t(2, 18))


@regime(is_sound=False)
def tanks_that_differ(rng):
    share = 0.03 + 0.94 * _share(DOSES, 0.8, 2)
    data = {"dose": DOSES, "successes": rng.binomial(30, rng.beta(30 * share, 30 * (1 - share))), "trials": 30}
    return simulated("dose_response", data, {"ec50": 0.8, "hill": 2}, likelihood="binomial")


@regime
def from_none_to_all_responding(rng):
    data = {"dose": DOSES, "successes": rng.binomial(10, 0.01 + 0.98 * _share(DOSES, 0.8, 2)), "trials": 10}
    return simulated("dose_response", data, {"ec50": 0.8, "hill": 2}, likelihood="binomial")
