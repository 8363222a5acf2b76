import io

import pytest
from rich.console import Console

from drawbridge.app.commands.report import print_report


def report(rows, most_rows=0):
    result = {"converged": True, "warnings": [], "chains": 1, "draws": 9, "method": "nuts", "seed": 1, "seconds": {}}
    console = Console(file=io.StringIO(), width=30)
    print_report(console, {"label": None, "result": result | {"summary": rows}}, most_rows)
    return console.file.getvalue().splitlines()


def row(*estimates):
    figures = dict(zip(["mean", "sd", "q2_5", "q50", "q97_5"], estimates, strict=True))
    return {"name": "x", "ess_bulk": 1234.5678, "ess_tail": None, "r_hat": 1.0104} | figures


@pytest.mark.parametrize(
    ("estimates", "shown"),
    [
        ((1e6 + 0.123456, 0.01, 1e6 + 0.1, 1e6, 1e6 + 0.15), "1000000.1235 0.0100 1000000.1000 1000000.0000"),
        ((-0.0001, 1, -2, 0, 2), "0.00 1.00 -2.00 0.00"),
        ((4.321e-10, 2e-10, 0, 4e-10, 9e-10), "4.32e-10 2.00e-10 0 4.00e-10"),
        ((5.4321e20, 1e19, 5e20, 5e20, 6e20), "5.432e+20 1.00e+19 5.000e+20 5.000e+20"),
        ((30, 5000, -1.27, 0.123, 1.27), "30.00 5000.00 -1.27 0.12"),
        ((2.5, 0, 2.5, 2.5, 2.5), "2.5 0 2.5 2.5"),
        ((None, None, None, 1, None), "- - - 1"),
    ],
)
def test_figures_keep_the_digits_that_matter_even_in_a_narrow_window(estimates, shown):
    cells = report([row(*estimates)])[1].split()
    assert (" ".join(cells[1:5]), cells[6:]) == (shown, ["1235", "-", "1.010"])


def test_a_long_summary_says_what_it_left_out():
    assert report([row(0, 1, -2, 0, 2)] * 1002, most_rows=2)[3].startswith("... and 1,000 more")
