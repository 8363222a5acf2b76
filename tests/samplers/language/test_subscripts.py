import numpy as np
import pytest

from tests.graphs import assert_refused, expression, folded

A = np.random.default_rng(0).normal(size=(4, 3, 2))
k = np.array([2, 0, 0, 1, 2])

TRUTHS = {
    "A[1]": A[1],
    "A[-1, 0, -2]": A[-1, 0, -2],
    "A[1][2]": A[1][2],
    "A[1:]": A[1:],
    "A[:-1, 1:9]": A[:-1, 1:9],
    "A[::-1, ::2]": A[::-1, ::2],
    "A[3:0:-2]": A[3:0:-2],
    "A[:n, -n:]": A[:2, -2:],
    "A[:, None, 0]": A[:, None, 0],
    "A[k]": A[k],
    "A[k + 1, k]": A[k + 1, k],
    "A[:, k, 1]": A[:, k, 1],
    "A[k, :, 1]": A[k, :, 1],
    "A[0, :, k > 0]": A[0, :, 1 * (k > 0)],
    "A[k[:, None], k[1:]]": A[k[:, None], k[1:]],
    "A[[0, -1]]": A[[0, -1]],
    "A[argmax(A[:, 0, 0])]": A[np.argmax(A[:, 0, 0])],
}


@pytest.mark.parametrize("text", TRUTHS)
def test_it_means_what_it_means_in_numpy(text):
    truth, data = np.asarray(TRUTHS[text]), {"k": k, "n": 2} if "k" in text else {"n": 2}
    np.testing.assert_array_equal(folded(text, {"A": A, **data}), truth, strict=True)
    picked = expression(text, data, A=A)
    np.testing.assert_array_equal(picked.value, truth, strict=True)
    picked.assert_gradient()


@pytest.mark.parametrize("at", [-1.0, 0.5, 3.0, 1e18, np.nan])
def test_an_unknown_index_out_of_range_gives_no_value(at):
    assert np.isnan(expression("[1, 2, 3][at]", at=at).value)


@pytest.mark.parametrize(
    ("text", "index", "words"),
    [
        ("a[k]", [1, 2, 3], ["/target/data/k/2", "column 7", "from 0 to 2", "is 3 at row 2", "count from 0"]),
        ("a[k]", [0, -1], ["/target/data/k/1", "is -1 at row 1"]),
        ("a[k]", [0, 1.5], ["whole number", "1.5 at row 1"]),
        ("a[k - 1]", [1, 0], ["is -1 at row 1"]),
        ("a[k]", [0, None], ["null at row 1"]),
        ("a[k]", ["u", "v"], ["goes by position", "name[column]"]),
        ("a[k]", [True, False, True], ["mask"]),
        ("a[k > 0]", [0, 1, 2], ["mask"]),
        ("a[:k]", 4, ["from 0 to 3", "is 4"]),
        ("a[::k]", 0, ["step"]),
        ("a[k, k]", 0, ["shape [3]", "no more than 1"]),
        ("a[-4] + k", 0, ["-4"]),
        ("a[z] + k", 0, ["'z' can be 3"]),
    ],
)
def test_an_index_never_wraps(text, index, words):
    assert_refused(["a[3] ~ flat()", "z ~ discrete_uniform(1, 3)", f"q = {text}"], {"k": index}, *words)
