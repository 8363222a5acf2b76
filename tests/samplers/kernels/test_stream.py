import numpy as np
import pytest
from scipy import stats

from drawbridge.samplers.errors import Cancelled
from drawbridge.samplers.kernels.adaptation import History, StepSize
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.metric import Metric
from drawbridge.samplers.kernels.nuts import Nuts
from drawbridge.samplers.kernels.probes import Importance, weigh
from drawbridge.samplers.monitor import Monitor
from drawbridge.samplers.search.approximation import place
from tests.samplers.kernels.targets import Bent, compiled_density, new_chain, walker_on


def normals(chain, count):
    walker = walker_on(compiled_density(lambda x: x[0], 8), 8, chain)
    importance = Importance(Metric(np.ones(8)), count // 8)
    weigh(importance, walker)
    return importance.points.ravel()


def test_the_generator_is_sfc64():
    chain, twin = new_chain(seed=5), np.random.SFC64(np.random.SeedSequence(5))
    before = chain.stream.counter
    normals(chain, 800)
    twin.random_raw(chain.stream.counter - before)
    assert [chain.stream.a, chain.stream.b, chain.stream.c] == twin.state["state"]["state"][:3].tolist()


def test_normal_draws_are_normal_in_the_bulk_and_in_the_tail():
    draws = normals(new_chain(), 4_000_000)
    edges = np.array([-np.inf, -4.4, -4.0, *np.linspace(-3.7, 3.7, 150), 4.0, 4.4, np.inf])
    assert stats.chisquare(np.histogram(draws, edges)[0], np.diff(stats.norm.cdf(edges)) * len(draws)).pvalue > 1e-3
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 4 / np.sqrt(len(draws))


@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt])
def test_a_stop_is_heard_inside_one_transition(error):
    class Stopping(Monitor):
        def report(self, phase, fraction):
            raise error

    walker = walker_on(compiled_density(Bent.log_density, Bent.size), Bent.size, new_chain(monitor=Stopping()))
    place(walker, np.zeros(Bent.size))
    endless = Nuts(walker, Metric(np.ones(Bent.size)), StepSize(1e-12), History(1, Bent.size), max_depth=40)
    block = StepBlock(endless, walker.density, hamiltonian=True, size=Bent.size)
    block.draws = block.thin = 1
    with pytest.raises(error):
        walker.stream.run(advance, block, walker)
    assert block.done == 0
