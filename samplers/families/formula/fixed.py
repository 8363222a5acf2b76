"""The intercept and the coefficients, with their default priors, and their product with the design matrix."""

import math
from collections.abc import Sequence

import numpy as np

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.families.builder import Snippet, Symbol, binary, call, total
from drawbridge.samplers.families.formula.component import Base, Setting
from drawbridge.samplers.families.formula.design import ColumnBlock, Design
from drawbridge.samplers.families.formula.frame import Side
from drawbridge.samplers.families.formula.geometry import Extent, Geometry, extent_of
from drawbridge.samplers.families.formula.horseshoe import declare_horseshoe
from drawbridge.samplers.families.formula.inputs import DesignMatrix
from drawbridge.samplers.families.messages import listed
from drawbridge.samplers.families.priors import Range
from drawbridge.samplers.families.script import figure
from drawbridge.samplers.families.template import WIDTH
from drawbridge.samplers.language.source import Fault

ALL_COEFFICIENTS = "coefficients"
"""The key of a prior for every coefficient that has none of its own."""
_MOST_MULTIPLIED_LEVELS = 8
"""With more, it is cheaper to look up each row's coefficient."""
_DEGREES_OF_FREEDOM = 7
"""Tails that yield to the data, yet still mix under separation (Ghosh, Li and Mitra 2018)."""


class FixedEffects:
    def __init__(self, side: Side, weights: Floats, cutpoints: int = 0) -> None:
        """An ordinal outcome has `cutpoints` in place of an intercept."""
        self._side, self._cutpoint_count, self.has_intercept = side, cutpoints, side.terms.has_intercept
        self.design = Design(side.terms, side.reader)
        self._matrix = self.design.matrix(side.reader)
        self.geometry = Geometry(self._matrix, self.has_intercept, weights)
        self._extents: list[Extent] = []
        self.intercept: Symbol | None = None
        self.centred: Symbol | None = None
        """The intercept or the cutpoints, at the columns' means."""

    def matrix_rows(self, rows: Integers) -> Floats:
        return np.asarray(self.geometry.centred()[rows] + self.geometry.means)

    def declare(self, setting: Setting) -> list[Snippet]:
        template, scale, blocks = setting.template, setting.scale, self.design.blocks
        self._extents = self._extents or [  # A categorical outcome declares again, once the matrix is centred.
            extent_of(column, setting.weights, moments, self.has_intercept, scale.is_coarse)
            for column, moments in zip(self._matrix.T, self.geometry.moments, strict=True)
        ]
        self.sizes, skews = np.array(self._extents).reshape(-1, 2).T
        spread = scale.spread if self.has_intercept else math.hypot(scale.centre, scale.spread)
        if names := self.design.block_names(np.flatnonzero(abs(np.log10(self.sizes / spread)) > 150).tolist()):
            raise Fault(f"the outcome and {listed(names)} differ in scale by over 1e150. Use other units")
        # No least-squares coefficient exceeds the outcome's spread over that of its column's own, unshared part.
        widths = WIDTH * spread * self.geometry.inflation / self.sizes
        self.coefficients = [setting.coefficient(block.name) for block in blocks]
        terms, shift = self._multiply(setting, self._declare_coefficients(setting, widths))
        pairs = zip(blocks, self.coefficients, strict=True)
        setting.bases |= {block.name: Base(symbol) for block, symbol in pairs if block.labels is None}
        if self.has_intercept:
            # Far rows draw the columns' means away from the rows that the outcome's mean speaks for.
            self.centred = self._declare_intercept(setting, shift, float(np.linalg.norm(widths * skews)))
        if self.centred and not self._cutpoint_count:
            setting.bases["Intercept"] = Base(self.centred)
            terms.insert(0, self.centred)
        setting.about += [each.name for each in self.coefficients or filter(None, [self.intercept])]
        template.listing += [each.name for each in (self.intercept, *self.coefficients) if each]
        return terms

    def _declare_coefficients(self, setting: Setting, widths: Floats) -> list[Snippet]:
        """Returns each block's, as they are stacked."""
        template, blocks = setting.template, self.design.blocks
        shared = ALL_COEFFICIENTS if setting.category else setting.prefix + ALL_COEFFICIENTS
        template.offer(shared)
        pairs = list(zip(blocks, self.coefficients, strict=True))
        keys = [setting.prior_key(symbol, block.name, [shared]) for block, symbol in pairs]
        shrunk = [block for block, key in zip(blocks, keys, strict=True) if key == shared]
        horseshoe = None
        if shrunk and template.takes_word(shared, "horseshoe"):
            horseshoe = declare_horseshoe(setting, np.concatenate([self.sizes[block.columns] for block in shrunk]))
        # Least squares bounds a coefficient of a measurement. With group terms, normal priors allow exact updates.
        is_heavy = setting.scale.is_coarse and not self._side.terms.groups
        default = f"student_t({_DEGREES_OF_FREEDOM}, 0, {{}})" if is_heavy else "normal(0, {})"
        vectors, used = list[Snippet](), 0
        for (block, symbol), key in zip(pairs, keys, strict=True):
            levels, count = self._levels(setting, block), len(block.labels or "1")
            if horseshoe and key == shared:
                template.assign(symbol, horseshoe[used + call.by(levels, call.arange(count)) if levels else used])
                used += count
            elif levels:
                template.labelled_parameter(symbol, levels, default, widths=widths[block.columns], key=key)
            else:
                template.parameter(symbol, default.format(figure(widths[block.columns][0])), key=key)
            vectors.append(symbol[levels] if levels else symbol)
        return vectors

    def _levels(self, setting: Setting, block: ColumnBlock) -> Symbol | None:
        """A column of the block's labels, whose name shows the reference levels in `result.model`."""
        if block.labels is None:
            return None
        named = (each for each in block.term if each in block.contrasted and not self._side.reader.is_logical(each))
        references = ", ".join(self.design.levels[each][0] for each in named)
        name = f"{block.name} (reference level: {references})" if references else f"{block.name}.levels"
        return setting.template.levels(setting.symbol(name), block.labels)

    def _multiply(self, setting: Setting, vectors: Sequence[Snippet]) -> tuple[list[Snippet], Snippet | None]:
        """The product with the centred columns, and what centring takes off it."""
        template, means = setting.template, self.geometry.means
        terms, stacked, shifts = list[Snippet](), list[Snippet](), list[Snippet]()
        multiplied, centred, looked_up = np.ones(len(means), bool), dict[str, int | list[int]](), dict[str, list[int]]()
        for block, vector in zip(self.design.blocks, vectors, strict=True):
            if not block.is_categorical or len(block.labels or ()) <= _MOST_MULTIPLIED_LEVELS:
                stacked.append(vector)
                continue
            multiplied[block.columns] = False
            level = setting.symbol(f"{block.name}.level")
            looked_up[level.name] = list(range(block.columns.start, block.columns.stop))
            shifts.append(template.data(setting.symbol(f"{block.name}.shares"), means[block.columns]) @ vector)
            terms.append((call.concat(0, vector) - shifts[-1])[level])
        if stacked:
            coefficients = template.define(f"{setting.prefix}coefficients", call.concat(*stacked), hidden=True)
            matrix = setting.symbol("columns.centred" if means.any() else "columns")
            centred[matrix.name] = np.flatnonzero(multiplied).tolist()
            terms.insert(0, matrix @ coefficients)
            if means[multiplied].any():
                shifts.insert(0, template.data(setting.symbol("columns.mean"), means[multiplied]) @ coefficients)
        reading = self._side.reading(factor.expression for factor in self.design.factors)
        source = DesignMatrix(
            *reading, None, self.has_intercept, self.design.layout, means.tolist(), centred, looked_up
        )
        template.inputs.append(source)
        source.bind(template, self.geometry.centred())
        return terms, total(shifts) if means.any() else None

    def _declare_intercept(self, setting: Setting, shift: Snippet | None, slack: float) -> Symbol:
        """Returns its value at the columns' means. The default prior is for that, and the user's for `Intercept`."""
        template, scale, size = setting.template, setting.scale, self._cutpoint_count or None
        if size:
            default = f"normal({figure(-scale.centre, 1)}, {figure(math.hypot(2 * WIDTH, slack))}, ordered=true)"
            name, allowed, signs = "cutpoints", Range(shapes=((), (size,)), ordered=True), "-+"
        else:
            default = f"normal({figure(scale.centre, scale.spread)}, {figure(math.hypot(WIDTH * scale.spread, slack))})"
            name, allowed, signs = "Intercept", Range(), "+-"
        self.intercept = symbol = setting.coefficient(name) if setting.prefix else Symbol(name)
        key = setting.prior_key(symbol, name)
        if shift is None:
            template.parameter(symbol, default, allowed, size, key)
            return symbol
        centred = template.symbol(f"{symbol.name}.centred", hidden=True)
        sampled, derived, sign = (symbol, centred, signs[0]) if template.has_prior(key) else (centred, symbol, signs[1])
        template.parameter(sampled, default, allowed, size, key)
        template.assign(derived, binary(sampled, sign, shift))
        return centred
