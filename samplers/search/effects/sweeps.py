"""A posterior's blocks of effects and compiled functions, from which each chain's sweep is made."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.chains import budget
from drawbridge.samplers.chains.posterior import Posterior
from drawbridge.samplers.chains.runner import Chain
from drawbridge.samplers.compiler.elementwise import square
from drawbridge.samplers.compiler.graph import Node, constant, evaluator
from drawbridge.samplers.compiler.native import NativeFunction, compile_function
from drawbridge.samplers.compiler.reductions import reduce_sum
from drawbridge.samplers.compiler.special import HALF_LOG_TWO_PI
from drawbridge.samplers.compiler.totals import total
from drawbridge.samplers.kernels.effects.sweep import BlockMove, EffectsSweep, Ellipse, transition
from drawbridge.samplers.kernels.lanes import vector, vectors
from drawbridge.samplers.posterior.affine import product
from drawbridge.samplers.posterior.effects.reading import Effects, NormalRows, OtherRows
from drawbridge.samplers.posterior.space import Block, term_total
from drawbridge.samplers.search.effects.blocks import BlockLayout, NormalPriors, Quadratic
from drawbridge.samplers.search.effects.cross_products import CrossProducts
from drawbridge.samplers.search.effects.patterns import choose_blocks

MOST_COEFFICIENTS = 64
"""An array with a fixed normal prior is in every block up to this size. A longer one is treated as a factor."""
WORK_COST = 50
"""Operations for one multiplication of a factorisation, with its look-ups."""
LEAST_ROW_COST = 10
"""Of a gradient, in operations for each row. Below it most rows are repeats, and expanding them all outlasts NUTS."""


class Unsuited(Exception):
    """NUTS is the better sampler for this posterior after all."""


class Spread(NamedTuple):
    """Where the scales lie. Each is measured as exp(power * coordinate), or as its coordinate if its power is 0."""

    powers: Floats
    centre: Floats
    covariance: Floats

    def ellipse(self, members: Integers, coordinates: Integers) -> Ellipse:
        root = np.linalg.cholesky(self.covariance[np.ix_(members, members)])
        ellipse = Ellipse(size=len(members), coordinates=coordinates[members], centre=self.centre[members])
        ellipse.root, ellipse.inverse, ellipse.scratch = (
            root.ravel(),
            np.linalg.inv(root).ravel(),
            np.empty(3 * len(root)),
        )
        ellipse.powers = self.powers[members]
        return ellipse


class Sweeps:
    def __init__(self, posterior: Posterior, effects: Effects, chain: Chain) -> None:
        """Raises `Unsuited`."""
        self.posterior, self.effects, design, rows = posterior, effects, effects.design, effects.rows
        by_parameter = {block.parameter: block for block in posterior.space.blocks}
        self._arrays = [by_parameter[each] for each in effects.parameters]
        if not all(block.is_identity for block in self._arrays):
            raise Unsuited
        self.coordinates = np.concatenate([np.arange(block.span.start, block.span.stop) for block in self._arrays])
        self.scales = np.setdiff1d(np.arange(posterior.size), self.coordinates)
        """With `coordinates`, those of the effects, they make up the position."""
        precision = rows.precision if isinstance(rows, NormalRows) else constant(1)
        scaling = posterior.space.lower([precision, *map(product, design.monomials)])
        self._multipliers = evaluator(scaling[1:])
        self._moves = self._dependence()[:, design.multipliers]
        """Whether each scale moves each of the design's columns."""

        step_cost = budget.step_cost(posterior.walker(chain, posterior.density))
        if isinstance(rows, OtherRows) and step_cost < LEAST_ROW_COST * len(rows.weights):
            raise Unsuited
        self.cross_products = CrossProducts(design.matrix)
        # Other rows' weights will change, so products that cancel under equal ones must keep their place.
        uneven = 1.0 if isinstance(rows, NormalRows) else 1 + chain.generator.random(len(rows.weights))
        products = self.cross_products.weighted(rows.weights * uneven)
        count = len(design.effects)
        owners = csr_array((np.ones(count), (design.effects, np.arange(count))), (len(self.coordinates) + 1, count))
        if not (blocks := choose_blocks(owners @ abs(products) @ owners.T, *self._factors(), step_cost // WORK_COST)):
            raise Unsuited
        pairs = list(map(self._normal_prior, self._arrays))
        priors = NormalPriors(*(np.concatenate([pair[half].ravel() for pair in pairs]) for half in range(2)))
        self.blocks = [BlockLayout(each, design, priors, self.coordinates) for each in blocks]
        if isinstance(rows, NormalRows):
            self.fill(Quadratic(products, np.zeros(count)))
        with posterior.compiling():
            self._scaling = compile_function(posterior.inputs, None, scaling, calls=0)
            self._density = self._remainder(rows) if isinstance(rows, NormalRows) else posterior.density

    def fill(self, quadratic: Quadratic) -> None:
        for block in self.blocks:
            block.fill(quadratic)

    def inputs_at(self, point: Floats) -> dict[Node, Floats]:
        return self.posterior.input_values(point, np.zeros(self.posterior.input_size - self.posterior.size))

    def multipliers_at(self, point: Floats) -> Floats:
        return np.array(self._multipliers(self.inputs_at(point)))

    def _dependence(self) -> NDArray[np.bool_]:
        """Shaped (scale, multiplier). NaN reaches whatever depends on it, as a regular model compares nothing."""
        found = np.zeros((len(self.scales), len(self.effects.design.monomials)), bool)
        for number, coordinate in enumerate(self.scales):
            point = np.where(np.arange(self.posterior.size) == coordinate, math.nan, 0.0)
            found[number] = np.isnan(self.multipliers_at(point))
        return found

    def _factors(self) -> tuple[list[Integers], Integers]:
        """The effects in sets that share no scale, and then the coefficients, which every block holds."""
        design, sizes = self.effects.design, [block.coordinates.size for block in self._arrays]
        arrays = np.repeat(np.arange(len(sizes) + 1), [*sizes, 1])
        moved = np.array([self._moves[:, arrays[design.effects] == each].any(axis=1) for each in range(len(sizes) + 1)])
        labels = connected_components(moved @ moved.T, directed=False)[1]
        shared = [labels[-1]] + [
            label
            for label, block, scales in zip(labels, self._arrays, moved, strict=False)
            if block.parameter not in self.effects.standard
            or not (scales.any() or block.coordinates.size > MOST_COEFFICIENTS)
        ]
        labels = labels[arrays[:-1]]
        factors = [np.flatnonzero(labels == label) for label in np.setdiff1d(labels, shared)]
        return factors, np.flatnonzero(np.isin(labels, shared))

    @staticmethod
    def _normal_prior(block: Block) -> tuple[Floats, Floats]:
        """A mean and a precision of the same place and width as the array's prior. A flat one has no precision."""
        placement = block.parameter.distribution.location_and_scale(block.coordinates)
        location, scale = (np.asarray(each.value) for each in placement) if placement else (0.0, math.inf)
        return np.broadcast_to(location, block.coordinates.shape), np.broadcast_to(scale**-2.0, block.coordinates.shape)

    def _remainder(self, rows: NormalRows) -> NativeFunction:
        """The log density plus half the blocks' sum of squares, which leaves no work for each row or level."""
        space, effects, term = self.posterior.space, self.effects, self.effects.term
        others = [term_total(each) for each in effects.model.likelihood if each is not term]
        value = sum(space.lower([rows.rest, total(term.guard, term.shape, term.frequency), *others]), constant(0))
        for block in space.blocks:
            if block.parameter in effects.standard:
                value -= HALF_LOG_TWO_PI * block.coordinates.size
                continue
            value += block.log_prior
            if block in self._arrays:
                mean, precision = self._normal_prior(block)
                value += 0.5 * reduce_sum(precision * square(block.coordinates - mean))
        return self.posterior.with_gradient(value, calls=20_000)

    def sweep(
        self, chain: Chain, spread: Spread | None, steps: Sequence[int], jointly: bool = True, capacity: int = 0
    ) -> EffectsSweep:
        """Without a `spread` the scales stay as they are. `steps` has a number for each block."""
        moves = []
        for block, count in zip(self.blocks, steps, strict=True):
            move = BlockMove(block=block.conditional(), cost=WORK_COST * block.work, steps=count)
            move.white, move.trial, move.momentum = vectors(3, len(block.effects))
            members = np.flatnonzero(~self._moves[:, block.outside].any(axis=1))
            sets = [members] if jointly and len(members) else list(members[:, None])
            move.ellipses = [spread.ellipse(each, self.scales) for each in sets] if spread else []
            move.ellipse_count, move.width = len(move.ellipses), len(move.white)
            moves.append(move)
        return EffectsSweep(
            transition=transition.address,
            moves=moves,
            count=len(moves),
            scaling=chain.bind(self._scaling),
            scaled=vector(self._scaling.output_size),
            density=chain.bind(self._density),
            is_whole=not isinstance(self.effects.rows, NormalRows),
            noise=1.0,
            held=math.nan,
            trace=np.empty((capacity, len(self.scales))),
            traced=self.scales,
            traced_count=len(self.scales),
            capacity=capacity,
        )
