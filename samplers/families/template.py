"""What every ready-made model is written with, and what it lowers to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from drawbridge.samplers.arrays import Floats
from drawbridge.samplers.families.builder import Snippet, Symbol
from drawbridge.samplers.families.family import Param
from drawbridge.samplers.families.finding import Finder
from drawbridge.samplers.families.inputs import Input
from drawbridge.samplers.families.messages import refuse
from drawbridge.samplers.families.outline import Outline
from drawbridge.samplers.families.priors import ANY, POSITIVE, Priors, Range
from drawbridge.samplers.families.rows import Rows
from drawbridge.samplers.families.script import PreparedTable, Script, figure
from drawbridge.samplers.job import Target
from drawbridge.samplers.language.data import Table
from drawbridge.samplers.language.model import Program
from drawbridge.samplers.language.source import Source

WIDTH = 2.5
"""A default prior's standard deviation, in units of the data's own."""
_MOST_SEPARATE_LEVELS = 200

ROBUST = Param(
    "robust",
    "flag",
    "Whether to widen the intervals where the data hint at more spread or correlation than the model allows.",
    default=True,
)


class ResponseScript(Script):
    """What a prediction reports of a family, as statements that the fit does not evaluate."""

    def __init__(self, template: Template, outcome: Symbol) -> None:
        super().__init__("/data", template.taken)
        self.outcome, self.inputs = outcome, template.inputs
        self.reported_names: list[str] = []
        self.mean_name = ""
        self.scores: str | None = None
        self.simulates = True

    def report(self, wanted: str, expression: Snippet | str) -> Symbol:
        """A value for each row."""
        symbol = self.define(wanted, expression)
        self.reported_names.append(symbol.name)
        return symbol

    def mean(self, expression: Snippet | str) -> ResponseScript:
        self.mean_name = self.report(f"{self.outcome.name}_mean", expression).name
        return self


@dataclass(frozen=True, kw_only=True)
class ReadyMade(Program):
    table: PreparedTable
    response: ResponseScript
    finding: Finder | None
    outline: Outline
    dated: frozenset[str]
    default_priors: frozenset[str]
    robust: frozenset[str]
    waived: frozenset[str]
    unchecked: Mapping[str, str]
    quantiles: Mapping[str, float]
    advice: Mapping[str, str]
    unconditioned: Mapping[str, str]


def table_of(target: Target) -> Table:
    if not target.data:
        refuse("/target/data", f"{target.family} needs 'data': an object of columns, or an array of rows.")
    return Table(target.data)


class Template(Script):
    def __init__(self, priors: Mapping[str, str] | None, fixed_names: Iterable[str]) -> None:
        """`fixed_names` are those that the family writes as they are, and that no column may take."""
        self.fixed_names = frozenset(fixed_names)
        super().__init__("/target/params", self.fixed_names)
        self._priors = Priors(priors)
        self.listing: list[str] = []
        """The names that the summary starts with."""
        self.inputs: list[Input] = []
        self.finding: Finder | None = None
        """States what the fit found, for `result.answer`."""
        self.outline = Outline()
        self.dated: set[str] = set()
        """Variables in seconds since 1970, whose summary also gives dates."""
        self.default_priors: set[str] = set()
        """Parameters whose prior the user did not choose. Each is widened if the data conflict with it."""
        self.starts: dict[str, Floats] = {}
        self.robust: set[str] = set()
        """Outcomes whose likelihood is weakened if they vary more than it allows, so that the intervals still hold."""
        self.waived: set[str] = set()
        """The names of checks of fit that the answer does not depend on."""
        self.unchecked: dict[str, str] = {}
        """Outcomes whose likelihood is a working one, each with a reason that completes "not checked, because"."""
        self.quantiles: dict[str, float] = {}
        """Outcomes of which the model claims only this quantile, so that only the side a row falls on is checked."""
        self.advice: dict[str, str] = {}
        """What to try when a check of fit fails, by the check's name or under `all`, in place of the general advice."""
        self._unconditioned: dict[str, str] = {}

    def add_conditioned(self, statement: str, prior_only: str) -> None:
        """A derived quantity that is computed from the outcomes, and what stands for it when those are ignored."""
        self.add(statement)
        self._unconditioned[statement] = prior_only

    def read(self, source: Input, rows: Rows) -> None:
        """Make columns from the fit's rows, as they will be made from any others."""
        self.inputs.append(source)
        source.write(self, rows)

    def observe(self, outcome: Symbol, distribution: Snippet, rows: Rows) -> None:
        """The outcome has a value for each of these rows, which counts as often as it occurred."""
        frequency = self.data("frequency", rows.frequencies) if (rows.frequencies != 1).any() else None
        self.distribute(outcome, distribution.modified(frequency=frequency))

    def response(self, outcome: Symbol) -> ResponseScript:
        """Call it once the model is written."""
        return ResponseScript(self, outcome)

    def has_prior(self, name: str) -> bool:
        return self._priors.key_for(name, self.taken) is not None

    def takes_word(self, name: str, word: str) -> bool:
        """Whether the user's prior for `name` is just this word."""
        return self._priors.take_word(name, self.taken, word)

    def chance(self, name: str) -> float | None:
        """The p of the user's prior `bernoulli(p)` for `name`."""
        return self._priors.take_chance(name, self.taken)

    def offer(self, name: str) -> None:
        """Mention `name` among those that a prior can be given for."""
        self._priors.offer(name)

    def _prior(self, name: str, default: tuple[str, str], allowed: Range, offered: bool = True) -> tuple[str, str]:
        return self._priors.take(name, self.taken, allowed, offered) or default

    def parameter(
        self, name: str | Symbol, default: str, allowed: Range = ANY, size: int | None = None, key: str | None = None
    ) -> None:
        """Declare a parameter with the user's prior, found under its name or `key`, or else with `default`."""
        symbol = Symbol(name) if isinstance(name, str) else name
        prior, pointer = self._prior(key or symbol.name, (default, self.pointer), allowed)
        if pointer == self.pointer:
            self.default_priors.add(symbol.name)
        self.sources.append(Source(f"{symbol}{'' if size is None else f'[{size}]'} ~ {prior}", pointer))

    def noise(self, name: str, scale: float, is_exact: bool) -> None:
        """A standard deviation of residuals. Where there are none, it needs a floor for a posterior to exist."""
        floor = f", lower={figure(scale * 1e-4)}" if is_exact else ""
        self.parameter(name, f"exponential(scale={figure(scale)}{floor})", POSITIVE)
        if is_exact:
            message = f"The model fits every row exactly, so '{name}' is as small as its prior allows, and every "
            self.warn("perfect_fit", f"{message}interval is narrow. Check that no predictor is made from the outcome.")

    def labelled_parameter(
        self,
        name: str | Symbol,
        levels: Symbol,
        default: str,
        allowed: Range = ANY,
        widths: Floats | None = None,
        arguments: Sequence[Sequence[str]] = (),
        key: str | None = None,
    ) -> None:
        """One element for each of `levels`, whose own of `widths`, or of each of `arguments`, fill `default`'s braces.

        A prior may be given for all, under its name or `key`, or for one as `name[level]`.
        """
        symbol = Symbol(name) if isinstance(name, str) else name
        arguments = arguments if widths is None else [list(map(figure, widths))]
        vectors = [own[0] if len(set(own)) == 1 else f"by({levels}, [{', '.join(own)}])" for own in arguments]
        given = self._priors.take(key or symbol.name, self.taken, allowed)
        shared = given or (default.format(*vectors), self.pointer)
        elements = [f"{symbol.name}[{level}]" for level in self.columns[levels.name].labels.distinct]
        self.taken.update(elements)
        priors = [self._prior(element, shared, allowed, offered=False) for element in elements]
        own = [prior for prior in priors if prior is not shared]
        if not own:
            if not given:
                self.default_priors.add(symbol.name)
            self.sources.append(Source(f"{symbol}[{levels}] ~ {shared[0]}", shared[1]))
            return
        if len(elements) > _MOST_SEPARATE_LEVELS:
            refuse(own[0][1], f"With over {_MOST_SEPARATE_LEVELS} levels, '{symbol.name}' takes one prior for all.")
        if not given and arguments:
            defaults = [(default.format(*each), self.pointer) for each in zip(*arguments, strict=True)]
            priors = [each if prior is shared else prior for prior, each in zip(priors, defaults, strict=True)]
        parts = [self.symbol(f"{symbol.name}_{position}", hidden=True) for position in range(len(elements))]
        self.sources += [Source(f"{part} ~ {prior}", at) for part, (prior, at) in zip(parts, priors, strict=True)]
        self.default_priors.update(part.name for part, (_, at) in zip(parts, priors, strict=True) if at == self.pointer)
        self.add(f"{symbol} = [{', '.join(map(str, parts))}][by({levels}, arange({len(parts)}))]")

    def finish(self, rows: Rows, response: ResponseScript) -> ReadyMade:
        self._priors.refuse_unmatched()
        return ReadyMade(
            sources=self.sources,
            table=PreparedTable(self.columns.values(), rows, self.taken),
            hidden=frozenset(self.hidden),
            notices=tuple(dict.fromkeys([*rows.notices, *self.notices])),
            listing=tuple(self.listing),
            starts=self.starts,
            response=response,
            finding=self.finding,
            outline=self.outline,
            dated=frozenset(self.dated),
            default_priors=frozenset(self.default_priors),
            robust=frozenset(self.robust),
            waived=frozenset(self.waived),
            unchecked=self.unchecked,
            quantiles=self.quantiles,
            advice=self.advice,
            unconditioned=self._unconditioned,
        )
