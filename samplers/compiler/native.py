"""Compiling a graph to a C function in this process."""

import ctypes
import hashlib
import math
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.compiler.backend.function import NAME, write_function
from drawbridge.samplers.compiler.backend.memory import GENERATOR_SLOT, POOL_SLOT, DataPool, aligned_zeros
from drawbridge.samplers.compiler.backend.scope import Unit
from drawbridge.samplers.compiler.gradient import gradient
from drawbridge.samplers.compiler.graph import Node, constant, expand
from drawbridge.samplers.compiler.skeleton import Blank, DataValues, Skeleton, skeleton_of

CACHED_FUNCTIONS = 256
CACHED_SKELETONS = 512
"""More than the functions, since each length has its own."""
_CALL_COST, _OPTIMISING_COST, _FIXED_LINES = 100, 500_000, 40
"""In the units of `NativeFunction.cost`: a bare call, and optimising one line. Setting up is worth some lines more."""
_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


@dataclass(frozen=True)
class NativeFunction:
    """`double f(double* inputs, double* outputs, double* workspace)`, valid while this object lives.

    Inputs and outputs are flat row-major concatenations, and must not overlap.
    """

    address: int
    input_size: int
    output_size: int
    cost: int
    """Roughly the multiplications that one call is worth, at about 50 a nanosecond. It never depends on the clock."""
    workspace_words: int
    pool: Floats
    borrowed: Sequence[Floats]
    machine_code: Any

    def workspace(self, rng: np.random.Generator | None = None) -> Floats:
        """Scratch memory for one thread. Random draws come from `rng`, which the caller keeps alive."""
        workspace = aligned_zeros(self.workspace_words)
        addresses = workspace.view(np.uint64)
        addresses[POOL_SLOT] = self.pool.ctypes.data
        if rng is not None:
            addresses[GENERATOR_SLOT] = rng.bit_generator.ctypes.bit_generator.value
        return workspace

    def __call__(self, inputs: Floats, rng: np.random.Generator | None = None) -> tuple[float, Floats]:
        """One call from Python: the value and the outputs."""
        inputs = np.ascontiguousarray(inputs, dtype=np.float64).reshape(self.input_size)
        rng = rng or np.random.default_rng()
        outputs, workspace = np.empty(self.output_size), self.workspace(rng)
        return _SIGNATURE(self.address)(inputs.ctypes.data, outputs.ctypes.data, workspace.ctypes.data), outputs


@dataclass(frozen=True)
class _Host:
    machines: Sequence[Any]
    """Code generators: one that does not optimise, then one that does."""
    width: int


@cache
def _host() -> _Host:
    """The processor as Numba sees it, so that NUMBA_CPU_NAME and NUMBA_CPU_FEATURES narrow both alike."""
    from numba.core import config

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
    target = llvm.Target.from_triple(llvm.get_process_triple())
    name = config.CPU_NAME or llvm.get_host_cpu_name()
    machines = [target.create_target_machine(name, features, level, reloc="pic", codemodel="small") for level in (0, 1)]
    width = 8 if "+avx512f" in features else 4 if "+avx2" in features else 2
    return _Host(machines, width)


def host_width() -> int:
    """The doubles in one of the processor's vectors."""
    return _host().width


def _fresh_linkers() -> Iterator[tuple[Any, str]]:
    """Each with a new library's name. A linker keeps 10 kB for every library that it ever held, so none lives long."""
    while True:
        linker = llvm.create_lljit_compiler(use_jit_link=True)
        for number in range(32):
            yield linker, f"{NAME}{number}"


_lock = threading.Lock()
_linkers = _fresh_linkers()
_machine_code: OrderedDict[tuple[bytes, bool], Any] = OrderedDict()


def _link(text: str, digest: bytes, optimise: bool) -> Any:
    """Machine code for the IR, from a bounded cache. It is freed once evicted and no longer in use."""
    key = digest, optimise
    with _lock:
        if key not in _machine_code:
            machine = _host().machines[optimise]
            with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
                module.triple = machine.triple
                image = machine.emit_object(module)
            library = llvm.JITLibraryBuilder().add_object_img(image).add_current_process().export_symbol(NAME)
            linker, name = next(_linkers)
            _machine_code[key] = library.link(linker, name)
            if len(_machine_code) > CACHED_FUNCTIONS:
                _machine_code.popitem(last=False)
        _machine_code.move_to_end(key)
        return _machine_code[key]


@dataclass(frozen=True)
class Written:
    """A function's IR, and the plan of its memory."""

    text: str
    digest: bytes
    lines: int
    cost: int
    workspace_words: int
    pool: DataPool
    borrowed: Sequence[Floats]

    @classmethod
    def of(cls, text: str, unit: Unit) -> Written:
        digest = hashlib.sha256(text.encode()).digest()
        return cls(
            sys.intern(text), digest, len(unit.code.lines), unit.cost, unit.workspace.words, unit.pool, unit.borrowed
        )

    def link(self, input_size: int, output_size: int, calls: float, data: Mapping[Node, Floats]) -> NativeFunction:
        machine_code = _link(
            self.text, self.digest, calls * (self.cost + _CALL_COST) > _OPTIMISING_COST * (self.lines + _FIXED_LINES)
        )
        return NativeFunction(
            address=machine_code[NAME],
            input_size=input_size,
            output_size=output_size,
            cost=self.cost,
            workspace_words=self.workspace_words,
            pool=self.pool.pack(data),
            borrowed=self.borrowed,
            machine_code=machine_code,
        )


def compile_function(
    inputs: Sequence[Node],
    value: Node | None,
    outputs: Sequence[Node],
    calls: float = math.inf,
    gradient_in: Sequence[Node] = (),
) -> NativeFunction:
    """A function of `inputs` that returns the scalar `value`. It writes its gradient in some of them, then `outputs`.

    It is optimised, which takes three times as long, only if that pays over the expected number of `calls`.
    """
    value = constant(0) if value is None else value
    sizes = sum(node.size for node in inputs), sum(node.size for node in (*gradient_in, *outputs))
    if parted := skeleton_of(inputs, [value, *outputs, *gradient_in]):
        skeleton, data = parted
        written, values = _write_skeleton(skeleton, len(outputs), host_width())
        return written.link(*sizes, calls, values(data))
    slopes = gradient(value, gradient_in) if gradient_in else []
    return Written.of(*write_function(inputs, value, [*slopes, *outputs], host_width())).link(*sizes, calls, {})


@lru_cache(CACHED_SKELETONS)
def _write_skeleton(skeleton: Skeleton, outputs: int, width: int) -> tuple[Written, DataValues]:
    """The skeleton's roots are the value, that many outputs, and the inputs that the gradient is in."""
    blank = Blank.of(skeleton)
    value, *rest = blank.roots
    slopes = gradient(value, rest[outputs:]) if rest[outputs:] else []
    (value, *results), values = blank.folded(expand([value, *slopes, *rest[:outputs]]))
    return Written.of(*write_function(blank.inputs, value, results, width, shares_lengths=True)), values
