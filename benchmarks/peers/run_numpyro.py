"""NumPyro's NUTS kernel inside one compiled loop. Its own `MCMC.run` adds seconds to every call."""

import os
import time
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from numpyro.infer.hmc import hmc
from numpyro.infer.util import constrain_fn, initialize_model, potential_energy

from benchmarks.peers import Request, Sampled, numpyro_models, warmup_for

jax.config.update("jax_enable_x64", True)
# XLA then compiles a whole loop into one function, which makes small models several times faster.
os.environ["XLA_FLAGS"] = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"

CHECK_SECONDS = 0.1
"""A chain runs in stretches of about this long, between which the time limit is checked."""


class Sampler:
    def __init__(self, name: str, data: dict[str, Any], parameters: list[str]) -> None:
        model = partial(getattr(numpyro_models, name), **data)
        shapes = jax.eval_shape(lambda: initialize_model(jax.random.key(0), model).param_info.z)
        flat, unflatten = ravel_pytree({site: np.zeros(value.shape) for site, value in shapes.items()})
        self._size, self._parameters = len(flat), parameters
        self._potential = lambda position: potential_energy(model, (), {}, unflatten(position))
        self._constrain = jax.jit(jax.vmap(lambda position: constrain_fn(model, (), {}, unflatten(position))))
        self._compiled: dict[str, tuple[Any, Any]] = {}

    def prepare(self, configuration: str, draws: int) -> None:
        initialise, step = hmc(self._potential, algo="NUTS")
        warmup = warmup_for(draws)

        @jax.jit
        def start(position: Any, seed: int) -> Any:
            settings = {"dense_mass": configuration == "dense", "trajectory_length": None}
            state = initialise(position, warmup, rng_key=jax.random.key(seed), **settings)
            return state, jnp.zeros((draws, self._size))

        def record(iteration: Any, carried: Any) -> Any:
            state = step(carried[0])
            return state, carried[1].at[jnp.maximum(iteration - warmup, 0)].set(state.z)

        advance = jax.jit(lambda carried, first, stop: jax.lax.fori_loop(first, stop, record, carried))
        jax.block_until_ready(advance(start(np.zeros(self._size), 0), 0, 1))
        self._compiled[configuration] = start, advance

    def sample(self, request: Request) -> Sampled:
        start, advance = self._compiled[request.configuration]
        rng = np.random.default_rng(request.seed)
        chains, stretch, total = [], 20, request.warmup + request.draws
        started = time.perf_counter()
        for _ in range(request.chains):
            carried, done = start(rng.uniform(-2, 2, self._size), int(rng.integers(1 << 31))), 0
            while done < total:
                before, stop = time.perf_counter(), min(total, done + stretch)
                if before - started > request.limit:
                    raise TimeoutError
                carried = jax.block_until_ready(advance(carried, done, stop))
                stretch, done = 1 + int((stop - done) * CHECK_SECONDS / (time.perf_counter() - before)), stop
            chains.append(carried[1])
        seconds = time.perf_counter() - started
        values = [self._constrain(chain) for chain in chains]
        return {name: np.array([chain[name] for chain in values]) for name in self._parameters}, seconds
