"""An expression to a graph."""

from collections.abc import Callable

from drawbridge.samplers.compiler import elementwise as ew
from drawbridge.samplers.compiler.graph import Node, constant
from drawbridge.samplers.compiler.linear_algebra import matmul
from drawbridge.samplers.compiler.stable import stable
from drawbridge.samplers.language import functions, labels, subscripts
from drawbridge.samplers.language.context import Context
from drawbridge.samplers.language.source import Fault
from drawbridge.samplers.language.syntax import Call, Expression, Index, ListOf, Name, Number, OperatorChain, Unary
from drawbridge.samplers.language.values import Axes, Coded, Labels, Value, align

_COMPARISONS: dict[str, Callable[[Node, Node], Node]] = {
    "<": ew.less,
    "<=": ew.less_equal,
    ">": lambda a, b: b < a,
    ">=": lambda a, b: b <= a,
    "==": ew.equal,
    "!=": ew.not_equal,
}
_ARITHMETIC = {
    "+": ew.add,
    "-": ew.subtract,
    "*": ew.multiply,
    "/": ew.divide,
    "^": ew.power,
    "**": ew.power,
    "and": ew.logical_and,
    "or": ew.logical_or,
}
_UNARY: dict[str, Callable[[Node], Node]] = {"-": ew.negative, "+": lambda node: node, "not": ew.logical_not}


class Evaluator(Context):
    """Evaluates the expressions of one statement."""

    def value(self, expression: Expression) -> Value:
        if isinstance(expression, Number):
            return self.namespace.value_for(self, expression) or Value(constant(float(expression.text)), ())
        if isinstance(expression, Name) and expression.name in self.bound:
            return self.bound[expression.name]
        with self.at(expression):
            if given := self.namespace.value_for(self, expression):
                return given
            match expression:
                case Name():
                    return self.lookup(expression.name)
                case Unary():
                    operand = self.value(expression.children[0])
                    return Value(_UNARY[expression.operator](operand.node), operand.labels)
                case OperatorChain():
                    return (
                        self._comparison(expression)
                        if expression.operators[0] in _COMPARISONS
                        else self._chain(expression)
                    )
                case ListOf():
                    return functions.list_of(self, expression)
                case Index():
                    return self.index(expression)
                case Call():
                    return functions.call(self, expression)
            raise Fault("text can only pick a label, as in a[\"x\"], or be compared with a column by '==' or '!='")

    def index(self, expression: Index) -> Value:
        return subscripts.index(self, self.value(expression.children[0]), expression)

    def is_truth(self, expression: Expression) -> bool:
        match expression:
            case Name() if (column := self.column_of(expression)) is not None:
                return column.holds_booleans
            case Name():
                return expression.name in self.namespace.truths or expression.name.lower() in ("true", "false")
            case OperatorChain():
                return expression.operators[0] in (*_COMPARISONS, "and", "or")
            case Unary():
                return expression.operator == "not"
            case Index() | ListOf():
                return bool(expression.children) and self.is_truth(expression.children[0])
        return False

    def labels(self, expression: Expression) -> Coded:
        with self.at(expression):
            return self.namespace.labels_for(self, expression) or labels.read(self, expression)

    def axis_labels(self, expression: Expression) -> Labels:
        """The distinct labels in `expression`, for an axis of a parameter."""
        return labels.distinct_in(self.labels(expression))

    def _chain(self, chain: OperatorChain) -> Value:
        result = self.value(chain.children[0])
        for operator, previous, operand in zip(chain.operators, chain.children, chain.children[1:], strict=False):
            right = self.value(operand)
            so_far = self.statement.place.text[chain.children[0].start : min(previous.end, chain.start + 200)]
            if operator == "@":
                result = self._product(so_far, result.with_axes(1), operand, right.with_axes(1))
            else:
                axes = align(Axes(so_far, result.shape, result.labels), self.axes(operand, right))
                result = Value(stable(_ARITHMETIC[operator](result.node, right.node)), axes.labels)
        return result

    def _product(self, left_text: str, left: Value, operand: Expression, right: Value) -> Value:
        node = matmul(left.node, right.node)
        inner = -min(2, right.node.ndim)
        align(
            Axes(left_text, left.shape[-1:], left.labels[-1:]),
            Axes(self.text(operand), (right.shape[inner],), (right.labels[inner],)),
        )
        stacks = align(
            Axes(left_text, left.shape[:-2], left.labels[:-2]),
            Axes(self.text(operand), right.shape[:-2], right.labels[:-2]),
        )
        return Value(node, stacks.labels + left.labels[-2:-1] + right.labels[1:][-1:])

    def _comparison(self, chain: OperatorChain) -> Value:
        """`a < b < c` means `a < b and b < c`."""
        if labels.compares_text(self, chain):
            return labels.compare(self, chain, _COMPARISONS[chain.operators[0]])
        values = [self.value(operand) for operand in chain.children]
        axes = align(*map(self.axes, chain.children, values, strict=True))
        truths = [
            _COMPARISONS[op](a.node, b.node) for op, a, b in zip(chain.operators, values, values[1:], strict=False)
        ]
        result = truths[0]
        for truth in truths[1:]:
            result = result & truth
        return Value(result, axes.labels)
