from tests.app.harness import problem

MODEL = ["a[g] ~ normal(0, 1)", "total = sum(a)", "log(y) ~ normal(a[g], 1)"]


def test_it_describes_the_model(service):
    job = {"target": {"family": "custom", "model": MODEL, "data": {"g": ["v", "u", "v"], "y": [1, 2, 3]}}}
    found = service.client.post("/v1/validate", json=job | {"sampler": {"draws": 100}}).raise_for_status().json()
    assert [(v["name"], v["shape"], v["role"], v["labels"]) for v in found["variables"]] == [
        ("a", [2], "parameter", [["u", "v"]]),
        ("total", [], "derived", []),
    ]
    assert found["observed"] == [{"name": "log(y)", "shape": [3]}]
    assert found["output_bytes"] >= 4 * 100 * 3 * 8


def test_it_refuses_as_submitting_does(service):
    job = {"target": {"family": "custom", "model": MODEL}}
    assert problem(service.client.post("/v1/validate", json=job), 422) == problem(service.post(job), 422)
