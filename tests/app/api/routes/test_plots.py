import numpy as np
import pytest

from tests.app.conftest import BOB
from tests.app.harness import ENDLESS, SMALL, problem

MODEL = """
v ~ normal(0, 3); x[city] ~ flat(); target += sum(logpdf(normal(0, exp(2 * v)), x))
broken = log(v); one = 0 * v + 1
"""
FUNNEL = {
    "target": {"family": "custom", "model": MODEL, "data": {"city": ["Oslo", "São Paulo, SP"]}},
    "sampler": {"method": "nuts", "draws": 400, "target_accept": 0.6},
    "keep": ["x", "broken", "one"],
    "seed": 1,
}


@pytest.fixture(scope="module")
def funnel(service):
    job_id = service.run(FUNNEL)["id"]
    draws = service.download(job_id, variables="v,x,diverging").json()
    return job_id, {name: np.array(values) for name, values in draws.items()}


def plots(service, job_id, kind, **params):
    return service.client.get(f"/v1/jobs/{job_id}/plots/{kind}", params=params)


def test_an_elements_plots_are_of_its_downloaded_draws(service, funnel):
    job_id, draws = funnel
    for name, expected in (("x[São Paulo, SP]", draws["x"][..., 1]), ("v", draws["v"])):
        trace = plots(service, job_id, "element", name=name).json()["trace"]
        np.testing.assert_array_equal(trace["mean"], expected)
        assert trace["divergent"] == np.flatnonzero(draws["diverging"].any(axis=0)).tolist() != []


def test_a_pair_has_every_divergence(service, funnel):
    job_id, draws = funnel
    pair = plots(service, job_id, "pair", x="x[Oslo]", y="v").json()
    assert sum(pair["divergent"]["counts"]) == draws["diverging"].sum()
    assert sum(pair["cells"]["counts"]) + pair["outside"] == 1600


def test_constant_and_undefined_draws_are_reported_as_such(service, funnel):
    job_id, draws = funnel
    assert plots(service, job_id, "element", name="one").json()["constant"] == 1
    broken = plots(service, job_id, "element", name="broken")
    assert broken.json()["non_finite"] == (draws["v"] <= 0).sum()
    assert "NaN" not in broken.text


def test_an_unknown_name_is_refused_with_the_nearest(service, funnel):
    (error,) = problem(plots(service, funnel[0], "pair", x="v", y="x[oslo]"), 422)["errors"]
    assert error == {"pointer": "/query/y", "detail": "The job has no element 'x[oslo]'. Did you mean 'x[Oslo]'?"}


def test_a_job_with_no_draws_has_no_plots(service):
    job_id = service.cancel(service.submit(ENDLESS))["id"]
    problem(plots(service, job_id, "element", name="x"), 409)


@pytest.mark.parametrize("query", ["element?name=x", "pair?x=x&y=x"])
def test_a_key_plots_only_its_own_jobs(strict, query):
    path = f"/v1/jobs/{strict.run(SMALL)['id']}/plots/{query}"
    assert strict.client.get(path).is_success
    problem(strict.client.get(path, headers={"Authorization": f"Bearer {BOB}"}), 404)
