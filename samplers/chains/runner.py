"""Runs chains in blocks: on as many threads as the monitor allows, and until it or the deadline says stop.

The clock sets the length of a block and nothing else. A chain's draws are the same however its steps are divided.
"""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.native import NativeFunction
from drawbridge.samplers.draws import DrawStore
from drawbridge.samplers.kernels.block import StepBlock, advance
from drawbridge.samplers.kernels.probes import Batch, evaluate_batch
from drawbridge.samplers.kernels.stream import Stream
from drawbridge.samplers.kernels.walker import Native, Walker
from drawbridge.samplers.monitor import Monitor, Phase

BLOCK_SECONDS = 0.1
"""Progress is reported, and idle cores are taken up, this often."""
BLOCK_VALUES = 1 << 17
"""A block's draws, 1 MB, stay in the processor's cache on their way to the store."""
THREAD_SECONDS = 0.001
"""A block that takes less is not worth handing to another thread."""


class DeadlinePassed(Exception):
    pass


class Watch:
    """Passes progress to the monitor, and raises `Cancelled` or `DeadlinePassed` in any thread that checks."""

    def __init__(self, monitor: Monitor, timeout: float | None) -> None:
        self.monitor, self.timeout = monitor, timeout or math.inf
        self.failure: BaseException | None = None
        """What ended one thread, and must end the others."""
        self.reserved = 0.0
        """Seconds before the deadline at which to stop, to leave time for the summary."""
        self._deadline = time.monotonic() + self.timeout
        self._progress: tuple[Phase, float] = ("compiling", 0.0)

    def report(self, phase: Phase, fraction: float) -> None:
        self._progress = phase, fraction
        self.check()

    def check(self) -> None:
        if self.failure:
            raise self.failure
        self.monitor.report(*self._progress)
        if time.monotonic() + self.reserved > self._deadline:
            raise DeadlinePassed


class Chain:
    """One chain's random numbers, and the model's functions as its thread may call them."""

    def __init__(self, seed: np.random.SeedSequence, watch: Watch) -> None:
        self._seed, self._watch = seed, watch

    @cached_property
    def stream(self) -> Stream:
        return Stream(np.random.SFC64(self._seed), self._watch.check)

    @cached_property
    def generator(self) -> np.random.Generator:
        """For Python, and for the model's own random draws. It is independent of `stream`."""
        return np.random.Generator(np.random.SFC64(self._seed.spawn(1)[0]))

    def bind(self, function: NativeFunction, random: bool = False) -> Native:
        """The caller keeps `function` alive."""
        return Native(
            address=function.address,
            workspace=function.workspace(self.generator if random else None),
            input_size=function.input_size,
            output_size=function.output_size,
            cost=function.cost,
        )


def evaluate_at(walker: Walker, points: Floats, function: Native | None = None) -> tuple[Floats, Floats]:
    """The values and outputs of a function, by default the density, with each row of `points` as the position."""
    points = np.ascontiguousarray(points)
    count, columns = points.shape
    if function is None:
        function = walker.density
        walker.stream.evaluations += count
    values, outputs = np.empty(count), np.empty((count, function.output_size))
    batch = Batch(function=function, count=count, columns=columns, points=points, values=values, outputs=outputs)
    walker.stream.run(evaluate_batch, batch, walker)
    return values, outputs


class ChainRunner:
    """Advances a set of chains together, so that a deadline finds them equally far along."""

    def __init__(
        self, watch: Watch, walkers: Sequence[Walker], blocks: Sequence[StepBlock], step_seconds: float
    ) -> None:
        """`step_seconds` is a first guess, which timing replaces."""
        self._watch, self._walkers, self._blocks, self._step_seconds = watch, walkers, blocks, step_seconds
        self._block_seconds = min(BLOCK_SECONDS, watch.timeout / (20 * len(walkers)))
        self.draws = [0] * len(walkers)
        """Stored so far, per chain."""

    def warm_up(self, steps: int, progress: Callable[[int], None]) -> None:
        self._advance(steps, 1, None, progress)

    def sample(self, draws: int, thin: int, store: DrawStore, progress: Callable[[int], None]) -> None:
        self._advance(draws, thin, store, progress)

    def _advance(self, draws: int, thin: int, store: DrawStore | None, progress: Callable[[int], None]) -> None:
        most, done = draws if store is None else max(1, BLOCK_VALUES // self._blocks[0].columns), 0
        while done < draws:
            progress(done)
            count = max(1, min(draws - done, most, int(self._block_seconds / (self._step_seconds * thin))))
            started = time.perf_counter()
            threads = self._run_round(count, thin, store)
            seconds = (time.perf_counter() - started) * threads / len(self._walkers)
            self._step_seconds = max(seconds / (count * thin), 1e-9)
            done += count

    def _run_round(self, count: int, thin: int, store: DrawStore | None) -> int:
        """One block of every chain. Returns the number of threads used."""
        waiting = iter(range(len(self._walkers)))

        def work() -> None:
            rows = np.empty((0 if store is None else count, self._blocks[0].columns))
            try:
                for chain in waiting:
                    self._run_block(chain, count, thin, rows, store)
            except BaseException as error:
                self._watch.failure = self._watch.failure or error
                raise

        worthwhile = count * thin * self._step_seconds > THREAD_SECONDS
        threads = min(self._watch.monitor.cores(), len(self._walkers)) if worthwhile else 1
        if threads <= 1:
            work()
            return 1
        with ThreadPoolExecutor(threads - 1) as pool:
            helpers = [pool.submit(work) for _ in range(threads - 1)]
            work()
            for helper in helpers:
                helper.result()
        return threads

    def _run_block(self, chain: int, count: int, thin: int, rows: Floats, store: DrawStore | None) -> None:
        block, walker = self._blocks[chain], self._walkers[chain]
        block.draws, block.thin, block.recording, block.rows = count, thin, store is not None, rows
        try:
            walker.stream.run(advance, block, walker)
        finally:
            if store is not None and block.done:
                store.append(chain, rows[: block.done])
                self.draws[chain] += block.done
