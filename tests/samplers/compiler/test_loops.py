"""Compiled recurrences against NumPy, in the forms that decide what a loop keeps in registers."""

import numpy as np
import pytest

from tests.graphs import expression, folded

VALUES = {"a": 0.7, "z": np.cos(np.arange(12))}


@pytest.mark.parametrize(
    "recurrence",
    [
        "h[0] = a; h[t] = a * h[t - 1] + z[t] for t in range(1, 12)",
        "h[0] = a; h[t + 1] = sin(h[t]) * h[t] + z[t] for t in range(11)",
        "h[11] = a; h[t] = a * h[t + 1] + z[t] for t in range(10, -1, -1)",
        "h[0:3] = z[0:3]; h[t] = a * h[t - 1] - h[t - 2] * h[t - 3] / 4 for t in range(3, 12)",
        "h[0:2] = z[0:2]; h[t] = a * h[t - 2] + z[t] for t in range(2, 12)",
        "h[0] = a; h[t] = h[t - 1] * h[0] + sum(z * h[t - 1]) for t in range(1, 12)",
        "h[0] = a; h[t] = a * h[t - 1] + z[t] * h[floor(t / 2)] for t in range(1, 12)",
        "h[0] = a; h[t] = z[t] * h[t - 1] for t in range(1, 2)",
        "h[0] = a; h[t] = 0.9 * h[t - 1] + z[t] for t in range(1, 12)",
        "h[0] = a; g[0] = z[0]; g[t] = a * g[t - 1] + z[t] for t in range(1, 12);"
        "h[t] = tanh(h[t - 1]) + g[t] * g[t - 1] for t in range(1, 12)",
        "h[0:2] = z[0:2]; h[t] = a * h[t - 2] + h[t - 1] for t in range(2, 12, 2);"
        "h[t + 1] = h[t] * z[t] - h[t - 1] for t in range(2, 12, 2)",
    ],
)
def test_value_and_gradient(recurrence):
    result = expression("h", statements=[recurrence], **VALUES)
    as_data = {name: np.asarray(value).tolist() for name, value in VALUES.items()}
    np.testing.assert_allclose(result.value, folded("h", as_data, [recurrence]), rtol=1e-12)
    result.assert_gradient()
