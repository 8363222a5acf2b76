import json

import pytest

from drawbridge.samplers.families.registry import FAMILIES

pytestmark = pytest.mark.usefixtures("embedded_only")


def test_every_family_has_one_line(drawbridge):
    lines = [line.split(maxsplit=1) for line in drawbridge("families").stdout.splitlines() if line.startswith("  ")]
    assert dict(lines) == {name: family.summary for name, family in FAMILIES.items()}


def test_json_is_the_servers(drawbridge, service):
    served = service.client.get("/v1/families").json()
    assert json.loads(drawbridge("families", "--json").stdout) == served
    assert json.loads(drawbridge("families", "--json", "--url", service.url).stdout) == served


def test_one_family_shows_its_parameters_and_an_example_that_runs(drawbridge):
    assert "  alpha  Above 0. Required." in drawbridge("families", "Beta").stdout
    assert drawbridge("run", "-", input=drawbridge("families", "beta", "--example").stdout).exit_code == 0


def test_an_unknown_family_gets_the_nearest(drawbridge):
    ended = drawbridge("families", "gama")
    assert (ended.exit_code, ended.stderr) == (2, "There is no family 'gama'. Did you mean 'gamma'?\n")
