"""stanli, with fast math."""

import signal
import time
from pathlib import Path
from typing import Any

import stanli

from benchmarks.peers import Request, Sampled


class Sampler:
    def __init__(self, name: str, data: dict[str, Any], parameters: list[str]) -> None:
        source = (Path(__file__).parent / "stan" / f"{name}.stan").read_text()
        self._model, self._parameters = stanli.Model(stan_code=source, data=data, fast_math=True), parameters

    def prepare(self, configuration: str, draws: int) -> None:
        """Nothing is left to compile."""

    def sample(self, request: Request) -> Sampled:
        # Ctrl-C is stanli's only way to stop early.
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        signal.setitimer(signal.ITIMER_REAL, request.limit)
        started = time.perf_counter()
        try:
            fit = self._model.sample(
                metric=request.configuration,
                seed=request.seed,
                chains=request.chains,
                warmup=request.warmup,
                samples=request.draws,
                parallel_chains=1,
                refresh=0,
            )
        except KeyboardInterrupt:
            if signal.getitimer(signal.ITIMER_REAL)[0]:
                raise
            raise TimeoutError from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        seconds = time.perf_counter() - started
        return {name: fit.draws(name) for name in self._parameters}, seconds
