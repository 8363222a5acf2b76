"""The code for each primitive element-wise operation."""

from collections.abc import Callable, Sequence
from functools import partial

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.backend import externals, vector_math
from drawbridge.samplers.compiler.backend.code import Lanes, Register
from drawbridge.samplers.compiler.graph import Operation
from drawbridge.samplers.compiler.loops import midpoint
from drawbridge.samplers.compiler.special import SCIPY_FUNCTIONS

COMPARISONS: dict[Operation, str] = {ew.less: "olt", ew.less_equal: "ole", ew.equal: "oeq", ew.not_equal: "une"}
CONNECTIVES: dict[Operation, str] = {ew.logical_and: "and", ew.logical_or: "or", ew.logical_not: "xor"}


def _midpoint(lanes: Lanes, low: Register, high: Register) -> Register:
    def ordinal(bits: Register) -> Register:
        return lanes.bitwise("xor", bits, lanes.bitwise("lshr", lanes.bitwise("ashr", bits, 63), 1))

    a, b = (ordinal(lanes.to_bits(end)) for end in (low, high))
    mean = lanes.bitwise("add", lanes.bitwise("and", a, b), lanes.bitwise("ashr", lanes.bitwise("xor", a, b), 1))
    return lanes.from_bits(ordinal(mean))


def _scipy(name: str, lanes: Lanes, *values: Register) -> Register:
    address = externals.scipy_special(name, len(values))
    calls = [[("double", lanes.lane(value, lane)) for value in values] for lane in range(lanes.width)]
    return lanes.pack([lanes.code.call(address, "double", *arguments, ("i32", "0")) for arguments in calls])


def _intrinsic(name: str) -> Callable[..., Register]:
    return lambda lanes, x: lanes.intrinsic(name, x)


PRIMITIVES: dict[Operation, tuple[Callable[..., Register], int]] = {
    ew.copy: (lambda lanes, x: x, 0),
    ew.negative: (lambda lanes, x: lanes.code.emit(f"fneg {lanes.real} {x}"), 1),
    ew.add: (Lanes.add, 1),
    ew.subtract: (Lanes.subtract, 1),
    ew.multiply: (Lanes.multiply, 1),
    ew.divide: (lambda lanes, a, b: lanes.binary("fdiv", a, b), 6),
    ew.absolute: (_intrinsic("fabs"), 1),
    ew.floor: (_intrinsic("floor"), 1),
    ew.sqrt: (_intrinsic("sqrt"), 10),
    ew.exp: (vector_math.exp, 25),
    ew.expm1: (vector_math.expm1, 30),
    ew.log: (vector_math.log, 35),
    ew.log1p: (vector_math.log1p, 42),
    ew.sin: (_intrinsic("sin"), 400),
    ew.cos: (_intrinsic("cos"), 400),
    ew.atan: (_intrinsic("atan"), 400),
    midpoint: (_midpoint, 10),
    **{function: (partial(_scipy, function.name), 1000) for function in SCIPY_FUNCTIONS},
}
"""Each one's code, and its cost for one element in multiplications."""
LANE_BY_LANE = {ew.sin, ew.cos, ew.atan, *SCIPY_FUNCTIONS}
"""Those that call a scalar library function."""


def random_draw(
    lanes: Lanes, name: str, generator: Register, scratch: Register, values: Sequence[Register]
) -> Register:
    """One draw from NumPy's C function of that name. `scratch` is where the binomial keeps its set-up."""
    code = lanes.code
    arguments = [("ptr", generator), *(("double", value) for value in values)]
    if name == "binomial":
        arguments[2:] = [("i64", code.emit(f"fptosi double {values[1]} to i64")), ("ptr", scratch)]
    counts = name in ("binomial", "poisson")
    draw = code.call(externals.numpy_random(name), "i64" if counts else "double", *arguments)
    return code.emit(f"sitofp i64 {draw} to double") if counts else draw
