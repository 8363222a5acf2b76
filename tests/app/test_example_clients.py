"""Each program in examples/clients, against a real server."""

import os
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from tests.app.conftest import ALICE
from tests.app.harness import PATIENCE_SECONDS, can_run
from tests.needs import lacking

EXAMPLES = Path(__file__).parents[2] / "examples" / "clients"
DEBIAN_VALIDATOR = "/usr/share/gocode/src/gopkg.in/validator.v2"
DEBIAN_ANNOTATIONS = "/usr/share/java/jakarta-annotation-api.jar"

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


def run(command, server, folder=EXAMPLES, key=ALICE, **variables):
    environment = os.environ | variables | {"DRAWBRIDGE_URL": server.url, "DRAWBRIDGE_API_KEY": key}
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


@pytest.mark.parametrize(
    "language",
    [
        pytest.param("go", marks=pytest.mark.needs("go", "java")),
        pytest.param("java", marks=pytest.mark.needs("java", "javac")),
    ],
)
def test_a_generated_client_compiles_and_keeps_every_digit_of_a_drawn_seed_and_a_mean(strict, tmp_path, language):
    folder = shutil.copytree(EXAMPLES / language, tmp_path / "client")
    (folder / "sales.csv").write_text(
        "price,units\n" + "".join(f"{row % 5},{9 - row % 5 - row % 3}\n" for row in range(60))
    )
    if language == "go":
        validator = shutil.copytree(DEBIAN_VALIDATOR, tmp_path / "validator")  # So that nothing is downloaded.
        (validator / "go.mod").write_text("module gopkg.in/validator.v2\n")
        with (folder / "go.mod").open("a") as module:
            module.write(f"replace gopkg.in/validator.v2 => {validator}\n")
    # The generator's own jar has the Jackson that a Java client needs, whose module for dates Debian lacks.
    libraries = [*files("openapi_generator_cli").glob("*.jar"), DEBIAN_ANNOTATIONS]
    ended = run(
        "sh run.sh sales.csv",
        strict,
        folder,
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        CLASSPATH=os.pathsep.join(map(str, libraries)),
        GOPROXY="off",
        JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # These programs are too brief for more.
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    job_id, seed, mean, draws, scored = re.search(
        r"job (\w+) with seed (\d+): price (\S+) from (\d+) draws, units (\S+)", ended.stdout
    ).groups()
    job = strict.client.get(f"/v1/jobs/{job_id}", headers={"Authorization": f"Bearer {ALICE}"}).json()
    means = {row["name"]: row["mean"] for row in job["result"]["summary"]}
    assert (int(seed), float(mean), int(draws)) == (job["seed"], means["price"], 4000)
    assert float(scored) == pytest.approx(6, abs=0.5)
