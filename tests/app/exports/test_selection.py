import json

import numpy as np

from tests.app.exports.stored import export, scalars


def test_a_statistic_never_hides_a_variable_of_the_same_name():
    draws, variables = np.array([[[1.0, 2.0]]]), [*scalars("energy"), *scalars("energy", role="statistic")]
    assert json.loads(export("json", draws, variables)) == {"energy": [[1]]}
    assert json.loads(export("json", draws, variables, names="energy,energy_")) == {"energy": [[1]], "energy_": [[2]]}


def test_a_name_may_hold_a_comma():
    draws, variables = np.array([[[1.0, 2.0, 3.0]]]), scalars("pow(y, 2)", "b", "c")
    assert json.loads(export("json", draws, variables, names="c, pow(y, 2)")) == {"c": [[3]], "pow(y, 2)": [[1]]}
