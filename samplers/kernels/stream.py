"""What one chain's compiled code shares: its random numbers, and its way to hear that it should stop."""

import ctypes
import math
from collections.abc import Callable, Iterator

import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.kernels.routines import Routine, call_python, compiled, inlined
from drawbridge.samplers.kernels.structs import Struct, struct

CHECK_INTERVAL = 250_000_000
"""Operations between two calls to Python. At about 50 a nanosecond, that is a few milliseconds."""
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64)


@struct
class Stream(Struct):
    """An SFC64 generator, and a `check` that compiled code calls every few milliseconds.

    If `check` raises, `stopped` is set, every density evaluates to -inf so that kernels unwind, and `run` raises.
    """

    a: np.uint64
    b: np.uint64
    c: np.uint64
    counter: np.uint64
    evaluations: int
    patience: int
    callback: int
    stopped: bool

    def __init__(self, generator: np.random.SFC64, check: Callable[[], None]) -> None:
        self.a, self.b, self.c, self.counter = generator.state["state"]["state"].tolist()
        self.patience = CHECK_INTERVAL
        self._errors: list[BaseException] = []
        checks = _checks(check, self._errors)
        next(checks)
        self._callback = _CALLBACK(checks.__next__)
        self.callback = ctypes.c_int64.from_buffer(self._callback).value

    def run(self, routine: Routine, state: Struct, subject: Struct) -> None:
        routine(state, subject)
        if self.stopped:
            raise self._errors[0]


def _checks(check: Callable[[], None], errors: list[BaseException]) -> Iterator[int]:
    """A generator resumes inside its `try`, where a function would take a pending Ctrl-C before it and lose it."""
    try:
        while True:
            yield 0
            check()
    except GeneratorExit:
        return
    except BaseException as error:
        errors.append(error)
    yield 1


@inlined
def spend(stream: Stream, operations: int) -> None:
    """Count work done. Any loop that may run long must come through here, and end once `stream.stopped`."""
    stream.patience -= operations
    if stream.patience < 0 and not stream.stopped:
        stream.patience = CHECK_INTERVAL
        stream.stopped = call_python(stream.callback) != 0


@inlined
def _bits(stream: Stream) -> np.int64:
    a, b, c = stream.a, stream.b, stream.c
    result = a + b + stream.counter
    stream.counter += np.uint64(1)
    stream.a = b ^ (b >> np.uint64(11))
    stream.b = c + (c << np.uint64(3))
    stream.c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + result
    return np.int64(result)


@inlined
def uniform(stream: Stream) -> float:
    """On [0, 1)."""
    return float((_bits(stream) >> 11) & (2**53 - 1)) * 2.0**-53


def _ziggurat(layers: int, tail: float) -> Floats:
    """The right edges of layers of equal area under exp(-x^2 / 2), widest first (Marsaglia and Tsang 2000)."""
    area = tail * math.exp(-0.5 * tail**2) + math.sqrt(math.pi / 2) * math.erfc(tail / math.sqrt(2))
    edges = [area / math.exp(-0.5 * tail**2), tail]
    while len(edges) < layers:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([*edges, 0.0])


_LAYERS, _TAIL = 256, 3.6541528853610088
_EDGES = _ziggurat(_LAYERS, _TAIL)
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@compiled
def _beyond_rectangle(stream: Stream, layer: int, x: float) -> float:
    """The draw from the tail or a wedge, or NaN to start again."""
    if layer > 0:
        height = _HEIGHTS[layer] + uniform(stream) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        return x if height < math.exp(-0.5 * x * x) else math.nan
    while True:
        excess = -math.log(1.0 - uniform(stream)) / _TAIL
        if -2.0 * math.log(1.0 - uniform(stream)) > excess * excess:
            return math.copysign(_TAIL + excess, x)


@inlined
def normal(stream: Stream) -> float:
    while True:
        bits = _bits(stream)
        layer = bits & (_LAYERS - 1)
        x: float = float(bits >> 11) * 2.0**-52 * _EDGES[layer]
        if abs(x) < _EDGES[layer + 1]:
            return x
        x = _beyond_rectangle(stream, layer, x)  # type: ignore[arg-type]
        if not math.isnan(x):
            return x


@compiled
def fill_normal(stream: Stream, target: Floats, size: int) -> None:
    for i in range(size):
        target[i] = normal(stream)
