"""Each program in examples/clients, against a real server."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.app.conftest import ALICE
from tests.app.harness import PATIENCE_SECONDS, can_run
from tests.needs import lacking

EXAMPLES = Path(__file__).parents[2] / "examples" / "clients"

pytestmark = pytest.mark.usefixtures("embedded_only")

TYPE_CHECKS = """
import type { components, operations } from "./drawbridge.js";
type Job = components["schemas"]["Job"];
type Responses = operations["submit_job"]["responses"];

export const least: Job = { target: { family: "beta", params: { alpha: 2, beta: 5 } }, sampler: { chains: 2 } };
// @ts-expect-error: a parameter of another family
export const mixed: Job = { target: { family: "beta", params: { alpha: 2, beta: 5, sd: 1 } } };
// @ts-expect-error: a required parameter is missing
export const short: Job = { target: { family: "beta", params: { alpha: 2 } } };
// @ts-expect-error: a custom target needs its model
export const empty: Job = { target: { family: "custom" } };
// @ts-expect-error: no such method
export const method: Job = { target: least.target, sampler: { method: "hmc" } };
export const pointer = (body: Responses[422]["content"]["application/problem+json"]): string => body.errors[0].pointer;
export const rHat = (result: components["schemas"]["Result"]): number | null => result.summary[0].r_hat;
"""


def run(command, server, folder=EXAMPLES, key=ALICE):
    environment = os.environ | {"DRAWBRIDGE_URL": server.url, "DRAWBRIDGE_API_KEY": key}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )


def assert_posterior(ended):
    """7 successes in 20 under a uniform prior give beta(8, 14)."""
    assert ended.returncode == 0, ended.stdout + ended.stderr
    draws, mean = re.search(r"(\d+) draws of p, with mean (\S+)", ended.stdout).groups()
    assert (int(draws), float(mean)) == (4000, pytest.approx(8 / 22, abs=0.01))


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("sh fit.sh", marks=pytest.mark.needs("curl", "jq")),
        pytest.param("node fit.mjs", marks=pytest.mark.needs("node")),
        pytest.param("Rscript fit.R", marks=pytest.mark.needs("Rscript")),
        pytest.param("java Fit.java", marks=pytest.mark.needs("java", "javac")),
    ],
)
def test_a_client_reads_the_posterior_and_shows_a_refusal(strict, command):
    if "Rscript" in command and not can_run("Rscript", "-e", "library(httr); library(jsonlite)"):
        lacking("the R packages httr and jsonlite")
    assert_posterior(run(command, strict))
    refused = run(command, strict, key="not-a-key")
    assert refused.returncode != 0
    assert '"status":401' in refused.stderr


@pytest.mark.needs("npm")
def test_a_generated_typescript_client_passes_the_type_checker_and_runs_a_job(strict, tmp_path):
    folder = shutil.copytree(
        EXAMPLES / "typescript", tmp_path / "client", ignore=shutil.ignore_patterns("node_modules")
    )
    (folder / "checks.ts").write_text(TYPE_CHECKS)
    assert_posterior(
        run("npm install --prefer-offline --no-audit --no-fund --ignore-scripts && npm start", strict, folder)
    )
