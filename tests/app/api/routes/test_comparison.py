import arviz
import numpy as np
import pytest
from scipy import stats

from tests.app.conftest import BOB
from tests.app.harness import ENDLESS, problem

RNG = np.random.default_rng(1)
X = RNG.normal(size=60)
Y = 10 + 2 * X + RNG.normal(size=60)
FLAT = "a ~ normal(0, 100); y ~ normal(a, 2)"
SLOPED = "a ~ normal(0, 100); y ~ normal(a + 2 * x, 1)"


def job(model, y=Y, **options):
    target = {"family": "custom", "model": model, "data": {"x": X.tolist(), "y": y.tolist()}}
    return {"target": target, "loo": True, "seed": 1} | options


def exact_elpd(residuals, sd):
    """Row by row, for a normal mean under a prior too wide to matter."""
    others = len(residuals) - 1
    return stats.norm.logpdf(residuals, (residuals.sum() - residuals) / others, sd * np.sqrt(1 + 1 / others))


def compare(service, *job_ids, **request):
    return service.client.get("/v1/compare", params={"jobs": ",".join(job_ids)}, **request)


@pytest.fixture(scope="module")
def sloped(service):
    return service.run(job(SLOPED, label="sloped"))["id"]


def test_fits_are_ranked_as_by_exact_cross_validation(service, sloped):
    flat = service.run(job(FLAT))
    answer = compare(service, flat["id"], sloped).raise_for_status().json()
    best, other = answer["fits"]
    assert (answer["decisive"], answer["warnings"]) == (True, [])
    assert (best["id"], best["label"], best["rank"], best["elpd_diff"], best["se_diff"]) == (sloped, "sloped", 0, 0, 0)
    differences = exact_elpd(Y, 2) - exact_elpd(Y - 2 * X, 1)
    assert other["elpd_diff"] == pytest.approx(differences.sum(), abs=0.3)
    assert other["se_diff"] == pytest.approx(differences.std() * len(Y) ** 0.5, rel=0.02)
    assert other.items() >= flat["result"]["loo"].items()
    assert service.client.get("/v1/compare", params={"jobs": [sloped, flat["id"]]}).json() == answer


def test_a_tie_or_an_unconverged_fit_decides_nothing(service, sloped):
    for options, code in (({"seed": 2}, "too_close"), ({"sampler": {"draws": 20}}, "not_converged")):
        answer = compare(service, sloped, service.run(job(SLOPED, **options))["id"]).json()
        assert not answer["decisive"]
        assert answer["warnings"][0]["code"] == code


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (job("a ~ normal(0, 100); log(y) ~ normal(a, 1)"), "observes log(y)"),
        (job(FLAT, Y[::-1]), "different observations"),
        (job(FLAT, loo=False), '"loo": true'),
    ],
)
def test_fits_that_cannot_be_compared_are_refused(service, sloped, other, words):
    (error,) = problem(compare(service, sloped, service.run(other)["id"]), 422)["errors"]
    assert error["pointer"] == "/query/jobs"
    assert words in error["detail"]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("bernoulli(logit=a)", "normal(a, 0.3)", "60 of 60 rows"),
        ("hurdle(0.5, lognormal(a, 1))", "normal(a, 1)", "a discrete probability"),
        ("normal(a, 1, right_censored=x > 0)", "normal(a, 1, right_censored=x > 1)", "Censor the same rows"),
        ("normal(a, 1, left_censored=x > 0)", "normal(a, 1, right_censored=x > 0)", "left censored"),
        ("bernoulli(logit=a)", "poisson(exp(a))", None),
        ("normal(a, 1, right_censored=x > 0)", "logistic(a, 1, right_censored=x >= 0)", None),
        ("normal(a, 1, right_censored=x > 9)", "multivariate_normal(a * ones(60), eye(60) + 1)", None),
    ],
)
def test_only_the_same_measure_on_the_same_events_is_compared(service, first, second, words):
    ids = [service.run(job(f"a ~ normal(0, 2); y ~ {each}", 1.0 * (Y > 10)))["id"] for each in (first, second)]
    if words:
        assert words in problem(compare(service, *ids), 422)["detail"]
    else:
        assert len(compare(service, *ids).raise_for_status().json()["fits"]) == 2


def test_arviz_reads_the_same_estimate_and_a_predictive_check_from_netcdf(service, sloped, tmp_path):
    def downloaded(job_id):
        path = tmp_path / f"{job_id}.nc"
        path.write_bytes(service.client.get(f"/v1/jobs/{job_id}/samples", params={"format": "netcdf"}).content)
        return arviz.from_netcdf(path)

    ours, theirs = service.get(sloped)["result"]["loo"], arviz.loo(downloaded(sloped))
    assert (theirs.elpd, theirs.p) == pytest.approx((ours["elpd"], ours["p_loo"]), abs=0.01)
    predicted = downloaded(service.predict(sloped, {}, wait=60).json()["id"])
    np.testing.assert_array_equal(predicted.observed_data["y"], Y)
    assert "observed_dist" in arviz.plot_ppc_dist(predicted, backend="none", num_samples=5).viz


def test_each_id_must_be_a_finished_fit_of_the_same_key(service, sloped, strict):
    for ids in ([], [sloped], [sloped, sloped]):
        assert "2 to 20 different jobs" in problem(compare(service, *ids), 422)["detail"]
    problem(service.client.get("/v1/compare"), 422)
    assert "nothing" in problem(compare(service, sloped, "nothing\0"), 404)["detail"]
    problem(compare(service, sloped, service.cancel(service.submit(ENDLESS))["id"]), 409)
    alices = [strict.run(job(model))["id"] for model in (FLAT, SLOPED)]
    compare(strict, *alices).raise_for_status()
    problem(compare(strict, *alices, headers={"Authorization": f"Bearer {BOB}"}), 404)


def test_a_high_pareto_k_casts_doubt_only_on_the_winner(service):
    y = np.append(Y[:-1], 60)
    models = (
        "a ~ normal(0, 100); s ~ half_normal(9); y ~ normal(a, s)",
        "a ~ normal(0, 100); y ~ student_t(2, a + 2 * x, 1)",
        "a ~ normal(0, 100); y ~ cauchy(a, 300)",
    )
    fragile, robust, poor = (service.run(job(model, y))["id"] for model in models)
    answer = compare(service, fragile, robust).json()
    assert answer["decisive"]
    assert answer["fits"][1]["pareto_k"]["very_bad"] == 1
    assert [each["code"] for each in compare(service, fragile, poor).json()["warnings"]] == ["high_pareto_k"]
