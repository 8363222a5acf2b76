from drawbridge.samplers.families.registry import FAMILIES
from tests.app.harness import problem


def test_the_list_is_the_registry(service):
    assert [family["name"] for family in service.client.get("/v1/families").json()["families"]] == list(FAMILIES)


def test_a_family_comes_with_an_example_that_runs(service):
    family = service.client.get("/v1/families/Beta").json()
    assert {"alpha", "beta"} <= {param["name"] for param in family["params"]}
    assert service.run(family["example"] | {"seed": 1})["converged"]


def test_an_unknown_family_gets_the_nearest(service):
    assert "Did you mean 'normal'?" in problem(service.client.get("/v1/families/normol"), 404)["detail"]
