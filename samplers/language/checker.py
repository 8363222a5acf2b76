"""A program to a checked model."""

from drawbridge.samplers.compiler.graph import Node, budget, filled, topological
from drawbridge.samplers.errors import InvalidJob, Problem
from drawbridge.samplers.language import recurrences
from drawbridge.samplers.language.context import Namespace
from drawbridge.samplers.language.data_use import check_data_use, doubtful_labels, idle_statement
from drawbridge.samplers.language.expressions import Evaluator
from drawbridge.samplers.language.model import Model, Parameter, Program, Quantity, Term
from drawbridge.samplers.language.non_finite import require_finite
from drawbridge.samplers.language.observations import observe
from drawbridge.samplers.language.ordering import definitions, in_order, is_recurrence, needs
from drawbridge.samplers.language.parameters import declare
from drawbridge.samplers.language.parser import parse_statement
from drawbridge.samplers.language.source import Fault, places
from drawbridge.samplers.language.syntax import Call, Index, Name, Statement
from drawbridge.samplers.language.values import Value
from drawbridge.samplers.result import Notice


def check(program: Program) -> Model:
    """Raises `InvalidJob`."""
    checker = Checker(program)
    model = checker.run()
    if not model.parameters:
        pointer = program.sources[0].pointer if program.sources else "/target/model"
        lacking = "parameter to sample" if model.statements else "statements"
        raise InvalidJob(
            Problem(pointer, f"The model has no {lacking}. Declare a parameter, as in: mu ~ normal(0, 1).")
        )
    model.notices += check_data_use(model, checker.namespace.used_columns)
    return model


class Checker:
    def __init__(self, program: Program) -> None:
        self.statements = [parse_statement(place) for place in places(program.sources)]
        self.defined = definitions(self.statements, program.table)
        self.namespace = Namespace(program.table, declared=list(self.defined))
        self.model = Model(
            program,
            statements=[statement.place.text for statement in self.statements],
            names=self.namespace.values,
            notices=list(program.notices),
        )
        self.index_names = {
            subscript.name
            for statement in self.statements
            for each in statement.right.walk()
            if isinstance(each, Index)
            for subscript in each.children[1:]
            if isinstance(subscript, Name)
        }
        self.read_elsewhere = {
            name
            for each in self.statements
            for name in needs(each, self.defined, program.table)
            if name != each.name or each.kind != "="
        }
        self._deterministic: set[Node] = set()

    def run(self) -> Model:
        with budget():
            for group in in_order(self.statements, self.defined, self.namespace.table):
                if is_recurrence(group[0]):
                    for name, value in recurrences.define(self.namespace, group).items():
                        self.derive(self.defined[name][0], value)
                    continue
                with group[0].place.blamed():
                    self.check_statement(group[0])
        return self.model

    def evaluator(self, statement: Statement) -> Evaluator:
        return Evaluator(self.namespace, statement)

    def check_statement(self, statement: Statement) -> None:
        evaluator, name = self.evaluator(statement), statement.name
        if statement.kind == "=":
            self.derive(statement, evaluator.value(statement.right))
            self._refuse_lost_density(statement)
            if evaluator.is_truth(statement.right):
                self.namespace.truths.add(name or "")
        elif statement.kind == "+=":
            self.add_potential(evaluator)
        elif name is not None and name not in self.namespace.table and statement in self.defined[name]:
            self.add_parameter(evaluator, name)
        elif (
            name in self.namespace.values
            and name not in self.namespace.table
            and self.namespace.values[name].node.value is None
        ):
            raise Fault(
                f"'{name}' is defined twice: here, and in {self.defined[name][0].place}. "
                "To weigh a derived quantity, write target += logpdf(...)",
                0,
            )
        else:
            self.add_observation(evaluator)

    def derive(self, statement: Statement, value: Value) -> None:
        name = statement.name or ""
        self.namespace.values[name] = value
        self.model.quantities.append(Quantity(name, value, statement.place, name in self.read_elsewhere))

    def add_potential(self, evaluator: Evaluator) -> None:
        node = evaluator.value(evaluator.statement.right).node
        require_finite(node, evaluator.text(evaluator.statement.right), evaluator.statement.right.start)
        self.model.likelihood.append(
            self._not_random(Term("potential", "target", evaluator.statement.place, node.shape, node))
        )

    def add_parameter(self, evaluator: Evaluator, name: str) -> None:
        parameter = declare(evaluator, name, self.index_names)
        self._not_random(parameter.prior)
        if parameter.domain.structure == "simplex" and parameter.node.shape[-1] == 1:  # The weight of a lone component.
            self.derive(evaluator.statement, Value(filled(parameter.node.shape, 1), parameter.labels))
            return
        self.namespace.values[name] = Value(parameter.node, parameter.labels)
        self.namespace.domains[parameter.node] = parameter.domain
        self.model.parameters.append(parameter)
        self.model.notices += doubtful_labels(parameter)

    def add_observation(self, evaluator: Evaluator) -> None:
        observed = observe(evaluator)
        self.model.observations.append(observed.observation)
        self.model.likelihood.append(self._not_random(observed.term))
        if observed.imputed is None:
            self.model.notices += idle_statement(observed.term)
        else:
            self._add_imputed(evaluator.statement, observed.term.name, observed.imputed, observed.completed)

    def _add_imputed(self, statement: Statement, name: str, imputed: Parameter | Value, completed: Value) -> None:
        if name in self.defined and name not in self.namespace.table:
            raise Fault(f"'{name}' is defined twice", 0)
        if isinstance(imputed, Parameter):
            self._not_random(imputed.prior)
            self.model.parameters.append(imputed)
            if name in self.namespace.table:
                self.namespace.values[name] = completed
        elif name in self.read_elsewhere:
            raise Fault(
                f"'{name}' has nulls, and its distribution mixes a point at 0 with a continuous part, "
                "so no other statement can read it. Drop those rows, or fill them in"
            )
        else:
            self.model.quantities.append(Quantity(name, imputed, statement.place, is_used=False))
        message = f"'{name}' has {imputed.node.size} null value(s). They are imputed, and reported under that name."
        self.model.notices.append(Notice("missing_data", message))

    def _refuse_lost_density(self, statement: Statement) -> None:
        functions = {each.function for each in statement.right.walk() if isinstance(each, Call)}
        if statement.name == "target" and functions & {"logpdf", "logcdf", "logsf", "hmm_marginal"}:
            raise Fault("this would only report a quantity named 'target'. To add to the density, write target +=", 0)

    def _not_random(self, term: Term) -> Term:
        arguments = term.distribution.given.values() if term.distribution else ()
        roots = [term.log_density, *arguments, *(condition.holds for condition in term.conditions)]
        unseen = topological(roots, self._deterministic)
        if not all(node.operation.foldable for node in unseen):
            raise Fault("random(...) may be used only in derived quantities that no '~' or '+=' statement reads")
        self._deterministic.update(unseen)
        return term
