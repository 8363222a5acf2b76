"""A block's share of the design's cross-products, laid out as the kernel reads it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.effects.block import Assembly, EffectBlock, Outside
from drawbridge.samplers.kernels.effects.cholesky import CholeskyFactor
from drawbridge.samplers.kernels.lanes import vector
from drawbridge.samplers.posterior.effects.design import ScaledColumns
from drawbridge.samplers.search.effects.patterns import Ordered


class Quadratic(NamedTuple):
    """Minus twice the log likelihood, as `u' products u + 2 shifts' u` in the weights u of the design's columns."""

    products: csr_array
    shifts: Floats


class NormalPriors(NamedTuple):
    """For each effect: its prior, or a stand-in for one that is not normal."""

    means: Floats
    precisions: Floats


class BlockLayout:
    """What all chains share of one block."""

    def __init__(self, ordered: Ordered, design: ScaledColumns, priors: NormalPriors, coordinates: Integers) -> None:
        """`coordinates` gives each effect's place in the position."""
        self.effects, self.work, self._design, self._coordinates = ordered.effects, ordered.work, design, coordinates
        self._pattern, columns = ordered.pattern()
        size = self._last = len(self.effects)
        self._keys = self._key(self._pattern.rows, columns)
        places = np.full(len(coordinates) + 1, -1)
        places[self.effects], places[-1] = np.arange(size), size
        self._others, self._places = coordinates[places[:-1] < 0], places[design.effects]
        self.inside, self.outside = np.flatnonzero(self._places >= 0), np.flatnonzero(self._places < 0)
        """The design's columns."""
        means, precisions = priors.means[self.effects], priors.precisions[self.effects]
        self._priors = vector(self._pattern.slots)
        self._priors[self._pattern.starts] = np.append(precisions, precisions @ means**2)
        self._priors[self._pattern.ends[:-1] - 1] = -precisions * means

    def _key(self, rows: Integers, columns: Integers) -> Integers:
        return columns * 2 * (self._last + self._pattern.stride) + rows

    def fill(self, quadratic: Quadratic) -> None:
        """For the conditionals that are made from now on."""
        design, inside, outside = self._design, self.inside, self.outside
        places, multipliers = self._places[inside], design.multipliers[inside]
        inner = quadratic.products[inside][:, inside].tocoo()
        is_lower = places[inner.row] >= places[inner.col]
        first, second = inner.row[is_lower], inner.col[is_lower]
        rows = np.append(places[first], np.full(len(inside) + 1, self._last))
        columns = np.concatenate((places[second], places, [self._last]))
        count = len(design.monomials)
        pairs = np.concatenate((multipliers[first] * count + multipliers[second], multipliers * count, [0]))
        used, pairs = np.unique(pairs, return_inverse=True)
        slots = np.searchsorted(self._keys, self._key(rows, columns))
        order = np.append(np.argsort(slots[: len(first)], kind="stable"), np.arange(len(first), len(slots)))
        self._products = np.append(inner.data[is_lower], np.zeros(len(inside) + 1))[order]
        self._entries = Assembly(count=len(slots), slots=slots[order], pairs=pairs[order], priors=self._priors)
        self._entries.pair_count, self._entries.firsts, self._entries.seconds = len(used), used // count, used % count

        # Only the lower triangle is stored, so what would fall on both sides of the last diagonal entry counts twice.
        twice = np.append(1.0 + (places == self._last), np.ones(len(outside)))
        across = quadratic.products[np.append(inside, outside)][:, outside]
        self._outside = Outside(
            count=len(outside),
            coordinates=self._coordinates[design.effects[outside]],
            multipliers=design.multipliers[outside],
            inside=len(inside),
            starts=across.indptr.astype(int),
            columns=across.indices.astype(int),
            products=across.data * np.repeat(twice, np.diff(across.indptr)),
            shifts=quadratic.shifts[inside] * twice[: len(inside)],
            effect_count=len(self._others),
            effects=self._others,
        )

    def conditional(self) -> EffectBlock:
        """One chain's own."""
        return EffectBlock(
            coordinates=self._coordinates[self.effects],
            entries=self._entries,
            outside=self._outside,
            products=self._products.copy(),
            factor=CholeskyFactor(self._pattern),
            scratch=vector(max(self._outside.count, self._entries.pair_count)),
        )
