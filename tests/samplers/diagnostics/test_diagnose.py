import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from drawbridge.samplers.diagnostics import diagnose as module
from drawbridge.samplers.diagnostics.verdict import ChainFigures
from drawbridge.samplers.draws import Variable
from drawbridge.samplers.errors import Cancelled
from drawbridge.samplers.monitor import Monitor


class Threads(Monitor):
    def __init__(self, threads, cancel_after=1.0):
        self.threads, self.cancel_after, self.furthest = threads, cancel_after, 0.0

    def cores(self):
        return self.threads

    def report(self, phase, fraction):
        self.furthest = max(self.furthest, fraction)
        if fraction > self.cancel_after:
            raise Cancelled("Stopped.")


def test_pieces_and_threads_change_nothing(run, chains, monkeypatch):
    named = {"a": chains(0.5, (37, 4, 200)), "s": (chains(shape=(4, 200)), {"role": "statistic"})}
    named["b"] = chains(0.9, (3, 5, 4, 200))
    whole = run(**named)
    monkeypatch.setattr(module, "READ_VALUES", 800 * 13)
    monkeypatch.setattr(module, "BATCH_VALUES", 800 * 2)
    assert run(**named, monitor=Threads(3)) == whole


@pytest.mark.parametrize("threads", [1, 2])
def test_cancelling_stops_the_work(run, chains, threads):
    monitor = Threads(threads, cancel_after=0.02)
    with pytest.raises(Cancelled):
        run(x=chains(shape=(1100, 4, 1000)), monitor=monitor)
    assert monitor.furthest < 0.5


def test_memory_does_not_grow_with_the_number_of_columns(rng):
    class Noise:
        def read_columns(self, start, stop):
            return rng.random((stop - start, 4, 2500))

    module.diagnose(Noise(), [Variable("x", (), "parameter", ())], [ChainFigures(2500)] * 4, 2500, None, Monitor())
    tracemalloc.start()
    variables = [Variable("x", (1000,), "parameter", (None,))]
    diagnosis = module.diagnose(Noise(), variables, [ChainFigures(2500)] * 4, 2500, None, Monitor())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.allclose([row.mean for row in diagnosis.summary], 0.5, atol=0.02)
    assert peak < 1.3 * 8 * module.READ_VALUES < 8 * 1000 * 4 * 2500 / 3


def test_the_light_modules_load_no_compiler():
    imports = "import sys; from drawbridge.samplers.diagnostics import compare, loo, verdict"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; assert not {{'numba', 'llvmlite'}} & set(sys.modules)"], check=True
    )
