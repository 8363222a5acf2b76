"""Writing LLVM IR as text, which is several times faster than building it from llvmlite's objects."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

Register = str
"""A register's name, or a literal."""


@dataclass
class Carried:
    """A value that passes from one iteration to the next. Assign to `value` to update it."""

    kind: str
    initial: Register
    entering: Register
    value: Register


@dataclass
class CountedLoop:
    code: Code
    counter: Register
    carried: list[Carried] = field(default_factory=list)

    def carry(self, kind: str, initial: Register) -> Carried:
        entering = initial if self.counter == "0" else self.code.name()
        self.carried.append(Carried(kind, initial, entering, entering))
        return self.carried[-1]


class Code:
    """One function's body."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self.stack: list[str] = []
        """Instructions for the head of the function."""
        self._block = "entry"
        self._names = 0

    def name(self) -> Register:
        self._names += 1
        return f"%v{self._names}"

    def emit(self, instruction: str) -> Register:
        result = self.name()
        self.lines.append(f"{result} = {instruction}")
        return result

    def store(self, kind: str, value: Register, pointer: Register) -> None:
        self.lines.append(f"store {kind} {value}, ptr {pointer}, align 8")

    def load(self, kind: str, pointer: Register) -> Register:
        return self.emit(f"load {kind}, ptr {pointer}, align {4 if kind == 'i32' else 8}")

    def advance(self, pointer: Register, offset: Register | int, kind: str = "double") -> Register:
        return pointer if str(offset) == "0" else self.emit(f"getelementptr {kind}, ptr {pointer}, i64 {offset}")

    def scale(self, index: Register, factor: int) -> Register:
        return index if factor == 1 or index == "0" else self.emit(f"mul i64 {index}, {factor}")

    def call(self, callee: str | int, returns: str, *arguments: tuple[str, Register], flags: str = "") -> Register:
        """Call an intrinsic by name, or a C function by address."""
        if isinstance(callee, str):
            self.declarations[f"declare {returns} @{callee}({', '.join(kind for kind, _ in arguments)})"] = None
        target = f"@{callee}" if isinstance(callee, str) else f"inttoptr (i64 {callee} to ptr)"
        instruction = f"call {flags} {returns} {target}({', '.join(f'{kind} {value}' for kind, value in arguments)})"
        if returns != "void":
            return self.emit(instruction)
        self.lines.append(instruction)
        return ""

    def prefetch(self, pointer: Register) -> None:
        """A hint to read data into the nearest cache. Any address is safe."""
        self.call("llvm.prefetch.p0", "void", ("ptr", pointer), ("i32", "0"), ("i32", "3"), ("i32", "1"))

    def stack_space(self, words: int) -> Register:
        pointer = self.name()
        self.stack.append(f"{pointer} = alloca [{words} x double], align 8")
        return pointer

    def unless(
        self, likely: Register, usual: Sequence[tuple[str, Register]], otherwise: Callable[[], Sequence[Register]]
    ) -> list[Register]:
        """The `usual` values, given with their types, or where `likely` fails, those that `otherwise` computes."""
        before, rare, after = self._block, f"rare{self._names}", f"joined{self._names}"
        self.name()
        self.lines += [f'br i1 {likely}, label %{after}, label %{rare}, !prof !{{!"branch_weights", i32 999, i32 1}}']
        self.lines.append(f"{rare}:")
        self._block = rare
        others = otherwise()
        self.lines += [f"br label %{after}", f"{after}:"]
        last, self._block = self._block, after
        return [
            self.emit(f"phi {kind} [{value}, %{before}], [{other}, %{last}]")
            for (kind, value), other in zip(usual, others, strict=True)
        ]

    @contextmanager
    def loop(self, count: int | Register) -> Iterator[CountedLoop]:
        """Run the body `count` >= 1 times, so that its last values can be used after it."""
        if count == 1:
            yield CountedLoop(self, "0")
            return
        loop = CountedLoop(self, self.name())
        before, body, after = self._block, f"body{self._names}", f"after{self._names}"
        self.lines += [f"br label %{body}", f"{body}:"]
        header = len(self.lines)
        self._block = body
        yield loop
        following = self.emit(f"add nuw nsw i64 {loop.counter}, 1")
        more = self.emit(f"icmp ne i64 {following}, {count}")
        self.lines += [f"br i1 {more}, label %{body}, label %{after}", f"{after}:"]
        self.lines[header:header] = [
            f"{each.entering} = phi {each.kind} [{each.initial}, %{before}], [{each.value}, %{self._block}]"
            for each in [Carried("i64", "0", loop.counter, following), *loop.carried]
        ]
        self._block = after


Value = Register | float


class Lanes:
    """Arithmetic on `width` doubles at once. Only contraction is allowed, so infinities and NaN keep their meaning."""

    def __init__(self, code: Code, width: int) -> None:
        self.code = code
        self.width = width
        self.real, self.whole, self.truth = (
            kind if width == 1 else f"<{width} x {kind}>" for kind in ("double", "i64", "i1")
        )
        self._suffix = "f64" if width == 1 else f"v{width}f64"

    def literal(self, value: Value) -> Register:
        if isinstance(value, str):
            return value
        bits = "0x" + struct.pack(">d", value).hex()
        return bits if self.width == 1 else f"splat (double {bits})"

    def integer(self, value: Register | int) -> Register:
        return str(value) if isinstance(value, str) or self.width == 1 else f"splat (i64 {value})"

    def binary(self, instruction: str, a: Value, b: Value) -> Register:
        return self.code.emit(f"{instruction} contract {self.real} {self.literal(a)}, {self.literal(b)}")

    def add(self, a: Value, b: Value) -> Register:
        return self.binary("fadd", a, b)

    def subtract(self, a: Value, b: Value) -> Register:
        return self.binary("fsub", a, b)

    def multiply(self, a: Value, b: Value) -> Register:
        return self.binary("fmul", a, b)

    def multiply_add(self, a: Value, b: Value, c: Value) -> Register:
        return self.intrinsic("fmuladd", a, b, c)

    def intrinsic(self, name: str, *values: Value) -> Register:
        arguments = [(self.real, self.literal(value)) for value in values]
        return self.code.call(f"llvm.{name}.{self._suffix}", self.real, *arguments)

    def compare(self, predicate: str, a: Value, b: Value) -> Register:
        return self.code.emit(f"fcmp {predicate} {self.real} {self.literal(a)}, {self.literal(b)}")

    def select(self, truth: Register, a: Value, b: Value) -> Register:
        return self.code.emit(
            f"select {self.truth} {truth}, {self.real} {self.literal(a)}, {self.real} {self.literal(b)}"
        )

    def bitwise(self, instruction: str, a: Register, b: Register | int) -> Register:
        return self.code.emit(f"{instruction} {self.whole} {a}, {self.integer(b)}")

    def to_bits(self, value: Register) -> Register:
        return self.code.emit(f"bitcast {self.real} {value} to {self.whole}")

    def from_bits(self, bits: Register) -> Register:
        return self.code.emit(f"bitcast {self.whole} {bits} to {self.real}")

    def splat(self, scalar: Register, kind: str = "double") -> Register:
        if self.width == 1:
            return scalar
        if not scalar.startswith("%"):
            return f"splat ({kind} {scalar})"
        vector = f"<{self.width} x {kind}>"
        first = self.code.emit(f"insertelement {vector} poison, {kind} {scalar}, i32 0")
        return self.code.emit(f"shufflevector {vector} {first}, {vector} poison, <{self.width} x i32> zeroinitializer")

    def lane(self, vector: Register, lane: int) -> Register:
        return vector if self.width == 1 else self.code.emit(f"extractelement {self.real} {vector}, i32 {lane}")

    def pack(self, scalars: Sequence[Register]) -> Register:
        if self.width == 1:
            return scalars[0]
        vector = "poison"
        for lane, scalar in enumerate(scalars):
            vector = self.code.emit(f"insertelement {self.real} {vector}, double {scalar}, i32 {lane}")
        return vector

    def pieces(self, vector: Register, width: int) -> list[Register]:
        """`vector`, cut into shorter ones."""
        if width == self.width:
            return [vector]
        masks = (", ".join(f"i32 {start + lane}" for lane in range(width)) for start in range(0, self.width, width))
        return [
            self.code.emit(f"shufflevector {self.real} {vector}, {self.real} poison, <{width} x i32> <{mask}>")
            for mask in masks
        ]

    def all(self, truth: Register) -> Register:
        if self.width == 1:
            return truth
        return self.code.call(f"llvm.vector.reduce.and.v{self.width}i1", "i1", (self.truth, truth))

    def across(self, combine: str, vector: Register) -> Register:
        """The sum or the maximum of the lanes."""
        if self.width == 1:
            return vector
        if combine == "max":
            return self.code.call(f"llvm.vector.reduce.fmaximum.{self._suffix}", "double", (self.real, vector))
        arguments = [("double", "-0.0"), (self.real, vector)]
        return self.code.call(f"llvm.vector.reduce.fadd.{self._suffix}", "double", *arguments, flags="reassoc")
