"""A whole function's IR: `double model(double* inputs, double* outputs, double* workspace)`."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import replace

from drawbridge.samplers.arrays import Shape
from drawbridge.samplers.compiler.backend import externals
from drawbridge.samplers.compiler.backend.carrying import carry_over
from drawbridge.samplers.compiler.backend.code import Code, Register
from drawbridge.samplers.compiler.backend.memory import POOL_SLOT, DataPool, Memory, Workspace, dense_strides
from drawbridge.samplers.compiler.backend.nest import Nest, writes_register
from drawbridge.samplers.compiler.backend.schedule import Step, Write, schedule
from drawbridge.samplers.compiler.backend.scope import CodeScope, Unit
from drawbridge.samplers.compiler.elementwise import copy
from drawbridge.samplers.compiler.graph import Node, constant, expand, placeholder
from drawbridge.samplers.compiler.indexing import is_view
from drawbridge.samplers.compiler.linear_algebra import ArrayRoutine, Callback, RoutineOutput
from drawbridge.samplers.compiler.log_sums import with_running_products
from drawbridge.samplers.compiler.loops import Loop, LoopState, body_nodes, whole, with_body

NAME = "model"


def start_function(host_width: int, shares_lengths: bool = False) -> Unit:
    unit = Unit(host_width, shares_lengths, DataPool(shares_lengths), Workspace(shares_lengths))
    _load_pool(unit.code)
    return unit


def _load_pool(code: Code) -> None:
    code.lines.append(f"%pool = load ptr, ptr {code.advance('%workspace', POOL_SLOT)}")


def finish_function(unit: Unit, result: Register) -> str:
    attributes = f'attributes #0 = {{ nounwind "min-legal-vector-width"="{64 * unit.host_width}" }}'
    return "\n".join([*unit.code.declarations, *unit.callbacks, _definition(NAME, unit.code, result), attributes])


def _definition(name: str, code: Code, result: Register) -> str:
    header = f"define double @{name}(ptr noalias %inputs, ptr noalias %outputs, ptr noalias %workspace) #0 {{"
    return "\n".join([header, "entry:", *code.stack, *code.lines, f"ret double {result}", "}"])


def write_function(
    inputs: Sequence[Node], value: Node, outputs: Sequence[Node], host_width: int, shares_lengths: bool = False
) -> tuple[str, Unit]:
    unit = start_function(host_width, shares_lengths)
    return finish_function(unit, _emit_body(CodeScope(unit), inputs, value, outputs)), unit


def _emit_body(scope: CodeScope, inputs: Sequence[Node], value: Node, outputs: Sequence[Node]) -> Register:
    code = scope.code
    value, *outputs = with_running_products(expand([value, *outputs]))

    offset = 0
    for node in inputs:
        scope.homes[node] = Memory("%inputs", offset, dense_strides(node.shape, row_major=True))
        offset += node.size
    offset = 0
    arrays, numbers = [], []
    for node in outputs:
        place = Memory("%outputs", offset, dense_strides(node.shape, row_major=True))
        offset += node.size
        if not node.shape:
            numbers.append((node, place))
        elif node.size:
            # An output is computed in its place, unless it already has another.
            if not node.arguments or is_view(node) or node in scope.homes:
                node = Node(copy, (node,), node.shape)
            scope.homes[node] = place
            arrays.append(node)

    _emit_graph(scope, [value, *arrays, *(node for node, _ in numbers)])
    for node, place in numbers:
        code.store("double", scope.scalar(node), scope.start(place))
    return scope.scalar(value)


def _callback_address(scope: CodeScope, callback: Callback) -> Register:
    """Write a further function, which shares this one's pool and workspace."""
    outer = scope.unit
    unit, name = replace(outer, code=Code(), cost=0), outer.code.name().replace("%", "callback.")
    _load_pool(unit.code)
    result = _emit_body(CodeScope(unit, scope.repeats * callback.calls), callback.inputs, constant(0), callback.outputs)
    outer.callbacks.append(_definition(name, unit.code, result))
    outer.code.declarations |= unit.code.declarations
    outer.cost += unit.cost
    return f"ptrtoint (ptr @{name} to i64)"


def _emit_graph(scope: CodeScope, roots: Sequence[Node], final_writes: Sequence[Write] = ()) -> None:
    plan = schedule(roots, final_writes)
    scope.row_major = plan.row_major
    cleared = {write.target for write in final_writes}
    for step in plan.steps:
        if step.domain is None:
            _emit_calls(scope, step)
            continue
        for task in step.tasks:
            if (
                isinstance(task, Write)
                and task.target not in cleared
                and task.combine != "columns"
                and not writes_register(task)
            ):
                cleared.add(task.target)
                scope.fill(scope.allocate(task.target), task.target.size, -math.inf if task.combine == "max" else 0.0)
        Nest(scope, step.domain, step.tasks).emit(plan.stored)


def _emit_calls(scope: CodeScope, step: Step) -> None:
    """Outputs of one call become ready together, and share it."""
    calls: dict[tuple[ArrayRoutine | Loop, tuple[Node, ...]], dict[int, Node]] = {}
    for node in step.tasks:
        assert isinstance(node, Node)
        assert isinstance(node.operation, RoutineOutput | LoopState)
        callee = node.operation.routine if isinstance(node.operation, RoutineOutput) else node.operation.loop
        calls.setdefault((callee, node.arguments), {})[node.operation.output] = node
    for (callee, arguments), wanted in calls.items():
        if isinstance(callee, Loop):
            _emit_loop(scope, callee, arguments, _places(scope, [state.shape for state in callee.states], wanted))
        else:
            shapes = [argument.shape for argument in arguments]
            places = [scope.memory(argument, row_major=True) for argument in arguments]
            places += _places(scope, callee.shapes(*shapes), wanted)
            pointers = [("ptr", scope.start(place)) for place in places]
            sizes = callee.sizes(*shapes)
            table = ("i64", str(ctypes.addressof(externals.blas_table())))
            address = externals.routine(callee.name)
            numbers = [("i64", str(size)) for size in (*sizes, *[max(wanted)] * callee.skips_gradient)]
            numbers += [("i64", _callback_address(scope, each)) for each in callee.callbacks]
            workspace = [("ptr", "%workspace")] if callee.callbacks else []
            scope.code.call(address, "void", *pointers, *numbers, *workspace, table)
            scope.charge(callee.cost(*sizes))


def _places(scope: CodeScope, shapes: Sequence[Shape], wanted: dict[int, Node]) -> list[Memory]:
    """Row-major memory for each output of a call, wanted or not."""
    scope.row_major.update(wanted.values())
    return [
        scope.allocate(wanted[output]) if output in wanted else scope.unit.workspace.allocate(shape)
        for output, shape in enumerate(shapes)
    ]


def _emit_loop(scope: CodeScope, loop: Loop, arguments: Sequence[Node], places: Sequence[Memory]) -> None:
    code, body = scope.code, CodeScope(scope.unit, scope.repeats * len(loop.steps))
    for state, initial, place in zip(loop.states, arguments, places, strict=False):
        body.homes[state] = place
        target = placeholder("state", state.shape)
        scope.homes[target] = place
        Nest(scope, state.shape, [Write(target, whole(initial, state.shape), "assign")]).emit(set())
    for capture, outer in zip(loop.captures, arguments[len(loop.states) :], strict=True):
        if outer.shape:
            body.homes[capture] = scope.memory(outer)
        else:
            body.scalars[capture] = scope.scalar(outer)
    carries, writes = carry_over(loop, with_body(loop.updates, expand(body_nodes(loop.updates))))
    firsts = [code.load("double", code.advance(body.start(body.homes[each.state]), each.first)) for each in carries]
    with code.loop(len(loop.steps)) as counted:
        step = code.emit(f"add i64 {code.scale(counted.counter, loop.steps.step)}, {loop.steps.start}")
        body.scalars[loop.counter] = code.emit(f"sitofp i64 {step} to double")
        registers = [counted.carry("double", first) for first in firsts]
        body.scalars.update({each.held: register.value for each, register in zip(carries, registers, strict=True)})
        _emit_graph(body, [each.following for each in carries], writes)
        for each, register in zip(carries, registers, strict=True):
            register.value = body.scalar(each.following)
    for each, register in zip(carries, registers, strict=True):
        if each.held is each.state:
            code.store("double", register.value, body.start(body.homes[each.state]))
