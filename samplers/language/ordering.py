"""Which statement defines which name, and an order in which each comes after those that it needs."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from drawbridge.samplers.language import hints
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.source import Fault, excerpt
from drawbridge.samplers.language.syntax import Call, Expression, Name, Statement

Group = tuple[Statement, ...]
"""One statement, or all those of recurrences that read one another."""


def is_recurrence(statement: Statement) -> bool:
    return statement.kind == "=" and bool(statement.subscripts)


def _calls_ode(statement: Statement) -> bool:
    return any(isinstance(each, Call) and each.function == "ode" for each in statement.right.walk())


def _check_form(statement: Statement, table: Table) -> None:
    name = statement.name
    if statement.kind == "+=" and (name != "target" or statement.subscripts):
        raise Fault("only 'target' can stand before '+='", 0)
    if statement.kind == "=" and name is None:
        advice = hints.for_syntax(statement.place.text) or " To observe an expression of data, write '~'"
        raise Fault(f"only a name can stand before '='.{advice}", 0)
    if statement.kind == "=" and name in table:
        raise Fault(f"'{name}' is defined twice: here, and as a data column. Rename one of them", 0)
    if statement.steps is not None and not (is_recurrence(statement) or statement.is_ode):
        uses = "a recurrence, h[t] = ..., or a differential equation, z = ode(...)"
        raise Fault(f"'for' belongs only to {uses}. {hints.WHOLE_ARRAYS}", statement.steps.start)


def _piecewise_advice(statement: Statement) -> str:
    if statement.kind != "~" or not statement.subscripts:
        return ""
    if any(isinstance(each, Name) and each.name == statement.name for each in statement.right.walk()):
        return f" {hints.RANDOM_WALK}"
    return " Brackets hold the whole size. Give each element its own prior with lists: b[2] ~ normal([0, 1], [5, 2])"


def definitions(statements: Sequence[Statement], table: Table) -> dict[str, list[Statement]]:
    """The statements that define each name. An observed column counts if it has nulls to impute."""
    defined: dict[str, list[Statement]] = {}
    derived = {statement.name for statement in statements if statement.kind == "="}
    observed: dict[str, Statement] = {}
    for statement in statements:
        with statement.place.blamed():
            _check_form(statement, table)
            name = statement.name
            if statement.kind == "~" and (name is None or name in table or name in derived):
                left = "".join(statement.text_of(statement.left).replace("`", "").split())
                if observed.setdefault(left, statement) is not statement:
                    raise Fault(
                        f"'{excerpt(left)}' is given a distribution twice: here, and in {observed[left].place}", 0
                    )
                if name is None or name not in table or statement.subscripts or table[name].first_null is None:
                    continue
            if statement.kind != "+=" and name is not None:
                earlier = defined.setdefault(name, [])
                if earlier and not (is_recurrence(statement) and is_recurrence(earlier[0])):
                    advice = _piecewise_advice(statement)
                    raise Fault(f"'{excerpt(name)}' is defined twice: here, and in {earlier[0].place}.{advice}", 0)
                earlier.append(statement)
    return defined


def _names_in(expression: Expression, table: Table) -> Iterator[str]:
    measured = {
        each.children[0]
        for each in expression.walk()
        if isinstance(each, Call) and each.function == "len" and each.children
    }
    for each in expression.walk():
        if isinstance(each, Name) and not (each in measured and each.name in table):
            yield each.name


def needs(statement: Statement, defined: dict[str, list[Statement]], table: Table) -> list[str]:
    """The defined names that a statement reads."""
    is_definition = statement.kind == "+=" or statement in defined.get(statement.name or "", ())
    read = [
        statement.right,
        *(statement.subscripts if is_definition else [statement.left]),
        *filter(None, [statement.steps]),
    ]
    names = (name for expression in read for name in _names_in(expression, table))
    own = (statement.counter, statement.name if _calls_ode(statement) else None)
    return [name for name in dict.fromkeys(names) if name in defined and name not in own]


def in_order(statements: Sequence[Statement], defined: dict[str, list[Statement]], table: Table) -> list[Group]:
    needed = {statement: needs(statement, defined, table) for statement in statements}
    group_of = {each: tuple(defined[each.name or ""]) if is_recurrence(each) else (each,) for each in statements}
    while True:
        graph = {
            group: [
                other
                for statement in group
                for name in needed[statement]
                if (other := group_of[defined[name][0]]) != group or not is_recurrence(statement)
            ]
            for group in dict.fromkeys(group_of.values())
        }
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle: list[Group] = error.args[1][::-1]
        if not all(is_recurrence(group[0]) for group in cycle):
            raise cycle[0][0].place.error(_cycle_fault(cycle, table))
        merged = tuple(sorted({each for group in cycle for each in group}, key=lambda each: each.place.number))
        group_of.update(dict.fromkeys(merged, merged))


def _cycle_fault(cycle: list[Group], table: Table) -> Fault:
    names = [group[0].name or "" for group in cycle]
    path = excerpt(", which needs ".join(f"'{name}'" for name in names[1:]), 300)
    message = f"the definitions form a cycle: '{names[0]}' needs {path}"
    for name in names:
        if name in table and (row := table[name].first_null) is not None:
            return Fault(
                f"{message}. '{name}' has a null to impute, so its own distribution cannot use it. "
                f"Write {name} ~ flat(), and then target += logpdf(...)",
                pointer=table[name].pointer(row),
            )
    if any(group[0].is_ode for group in cycle):
        return Fault(f"{message}. Write whatever reads the current state inside ode(...), and one ode for a system")
    if any(is_recurrence(group[0]) for group in cycle):
        return Fault(f"{message}. What a recurrence reads of itself must be defined row by row too, with its own 'for'")
    return Fault(f"{message}. {hints.RANDOM_WALK}" if len(names) == 2 else message)
