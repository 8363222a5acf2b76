"""A seeded slice of `make trust`."""

import numpy as np
import pytest

from tests.trust.kinds import KINDS
from tests.trust.trial import disguised, fault_of, run_trial


@pytest.mark.parametrize("first", range(len(KINDS)), ids=[kind.__name__ for kind in KINDS])
def test_answers_are_given_and_none_is_wrong(first):
    trials = [run_trial(first + len(KINDS) * round_) for round_ in (3, 4)]
    assert [trial.fault for trial in trials] == [None, None]
    assert any(trial.converged for trial in trials)


def test_the_judge_notices_a_small_error():
    target = disguised([kind.__name__ for kind in KINDS].index("huge_counts"))[1]
    draws = np.random.default_rng(1).normal(size=(4, 1000))
    assert fault_of(target, draws, None) is None
    assert fault_of(target, draws + 0.2, None)
    assert fault_of(target, draws * 1.3, None)
