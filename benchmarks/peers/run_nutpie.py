"""nutpie, on PyMC models compiled by Numba. Converting its trace is not timed."""

import time
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc

from benchmarks.peers import Request, Sampled, pymc_models


class Sampler:
    def __init__(self, name: str, data: dict[str, Any], parameters: list[str]) -> None:
        with pymc.Model() as model:
            getattr(pymc_models, name)(**data)
        self._model, self._parameters = nutpie.compile_pymc_model(model), parameters

    def prepare(self, configuration: str, draws: int) -> None:
        """Nothing is left to compile."""

    def sample(self, request: Request) -> Sampled:
        started = time.perf_counter()
        running = nutpie.sample(
            self._model,
            low_rank_modified_mass_matrix=request.configuration == "low_rank",
            seed=request.seed,
            chains=request.chains,
            tune=request.warmup,
            draws=request.draws,
            cores=1,
            save_warmup=False,
            progress_bar=False,
            return_raw_trace=True,
            blocking=False,
        )
        try:
            trace = running.wait(timeout=request.limit)
        except TimeoutError:
            running.cancel()
            raise
        seconds = time.perf_counter() - started
        chains = [pyarrow.record_batch(chain)[-request.draws :] for chain in trace.get_arrow_trace()[0]]
        return {name: np.array([chain[name].to_pylist() for chain in chains]) for name in self._parameters}, seconds
