import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drawbridge.samplers.errors import InvalidJob
from drawbridge.samplers.language.parser import distribution_text
from tests.graphs import assert_refused, folded, plan_of


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1 * 3", 1.5),
        ("2 * 3**2", 18),
        ("(1 + 2) * -+-3", 9),
        ("1 + 1 == 2", 1),
        ("1 < 2 < 2", 0),
        ("not 1 > 2", 1),
        ("1 or 0 and 0", 1),
        ("not 0 and 0", 0),
        ("2 * [1, 2] @ [3, 4,]", 22),
        ("-[1, 2][1]^2", -4),
        (".5 + 5. + 1e2 + 2.5E-1", 105.75),
    ],
)
def test_precedence_is_pythons(text, truth):
    assert folded(text) == truth


@pytest.mark.parametrize("name", ["lambda", "beta", "σ", "北京", "_a1", "order", "note", "index", "format", "sum", "e"])
def test_any_identifier_is_a_name(name):
    plan = plan_of([f"{name} ~ beta(2, 2)", f"twice = 2 * {name}"])
    assert [variable.name for variable in plan.variables] == [name, "twice"]


def test_backticks_quote_other_names():
    assert folded("`Sepal.Length` + `2019 total`", {"Sepal.Length": 1, "2019 total": 2}) == 3


def test_functions_and_arguments_ignore_letter_case():
    assert folded("LogPdf(Uniform(Lower=0, UPPER=EXP(1)), 1)") == -1


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("x ~ normal(0, 1", ["column 16", "ends too soon"]),
        ("x", ["needs '~', '=' or '+='"]),
        ("x ~ normal(0, 1))", ["column 17", "')' is not expected"]),
        ("x = (1).real", ["column 8"]),
        ("x = __import__('os')", ["'__import__' is not a function"]),
        ("x = σ²", ["'σ²' is not a name"]),
        ("x = g == “a”", ["straight quotes"]),
        ("x = exp(1 + 1 = 2)", ["To compare, write '=='"]),
        ("for (i in 1:N) x[i] ~ normal(0, 1)", ["no loops"]),
        ("real<lower=0> x", ["Nothing is declared"]),
        ("x ~ normal(0, 1) T[0,]", ["lower="]),
        ("target += normal_lpdf(y | 0, 1)", ["logpdf(normal(mu, sigma), y)"]),
        ("x = np.exp(1)", ["Drop the module's name"]),
        ("x = a %*% b", ["'@'"]),
        ("x = 1 if a else 2", ["where("]),
        ("x = 2a", ["'*' to multiply"]),
        ("x = Sepal.Length", ["backticks"]),
        ("h[t] = 1 for t in 1:T", ["range(1, T)"]),
        ("x ~ dnorm(0, 1)", ["precision=tau"]),
        ("x ~ bernoulli_logit(0)", ["bernoulli(logit=x)"]),
        ("x = normal_rng(0, 1)", ["random(normal(...))"]),
    ],
)
def test_other_dialects_are_refused_with_advice(statement, words):
    assert_refused([statement], None, "/target/model/0", *words)


@pytest.mark.parametrize("text", ["", "3", "normal(0, 1); target += 1", "normal(0, 1)) + exp(1"])
def test_a_distribution_on_its_own_cannot_hold_more(text):
    with pytest.raises(InvalidJob, match="/prior"):
        distribution_text(text, "/prior")


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"xy1.e~=+-^@<,:;#()[]`'\n σ", "normal(", " for ", " in ", "not "])).map("".join))
def test_any_text_is_accepted_or_cleanly_refused(text):
    with contextlib.suppress(InvalidJob):
        assert plan_of(f"m ~ flat(); {text}").statements[0] == "m ~ flat()"
