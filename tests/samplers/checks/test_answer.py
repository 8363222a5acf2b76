from dataclasses import replace

import numpy as np
import pytest

from drawbridge.samplers.checks.answer import NO_ANSWER, write_answer
from drawbridge.samplers.draws import MemoryStore
from drawbridge.samplers.families.finding import Finding, chance, estimate, iso_date, number
from drawbridge.samplers.fitting import fit_plan
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.result import Notice
from tests.fits import Fitted, check_job, job_of

STUDIES = {"effect": [0.4, 0.2, 0.5, 0.1, 0.3], "se": [0.1, 0.1, 0.2, 0.2, 0.1]}


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (12.345, 5, "12.3"),
        (1_234_567, 1e5, "1,230,000"),
        (1_000_000.123, 0.05, "1,000,000.123"),
        (-0.000123456, 0, "-0.000123"),
        (2.5e-9, 1e-9, "2.50e-09"),
        (100, np.inf, "100"),
        (np.inf, np.nan, "infinity"),
    ],
)
def test_a_number_keeps_the_digits_that_matter(value, spread, text):
    assert number(value, spread) == text


def test_wording():
    assert estimate(np.arange(1.0, 201), "%") == "100% (95% interval 5% to 195%)"
    assert [chance(np.arange(1000) < count) for count in (0, 870, 1000)] == ["under 1%", "87%", "over 99%"]
    assert [iso_date(each) for each in (-86400, 1.7e9)] == ["1969-12-31", "2023-11-14T22:13:20Z"]


def test_doubts_follow_the_finding_in_one_sentence():
    finding = Finding("It is 3.", ())
    assert write_answer(finding, [Notice("unused_data", "")]) == "It is 3."
    answer = write_answer(finding, [Notice("multimodal", ""), Notice("poor_fit", "")])
    assert answer.startswith("It is 3. Do not rely on this: the model does not fit")
    assert "several distinct answers" in answer
    assert answer.count(".") == 2


def test_a_finding_reads_what_keep_leaves_out():
    def answer(**options):
        plan = check_job(job_of("meta_analysis", STUDIES, "twice = 2 * mu", options))
        plan.model.program = replace(plan.model.program, finding=lambda fit: Finding(estimate(fit["twice"]), ()))
        return fit_plan(plan, MemoryStore(), Monitor()).answer

    assert "95% interval" in answer()
    assert answer(keep=["tau"]) == answer()


def test_a_run_that_has_not_converged_claims_nothing():
    assert Fitted("meta_analysis", STUDIES, options={"sampler": {"draws": 10}}).result.answer == NO_ANSWER
