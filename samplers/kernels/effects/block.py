"""One block of effects, and a normal distribution for them given the scales and the other blocks.

Each column of the design multiplies one effect and one multiplier, a function of the scales. So the sum of squares
needs only the columns' cross-products, and never the rows (Papaspiliopoulos, Roberts and Zanella 2020).
"""

from drawbridge.samplers.arrays import Floats, Integers
from drawbridge.samplers.kernels.effects.cholesky import CholeskyFactor, factorise
from drawbridge.samplers.kernels.lanes import copy, offset
from drawbridge.samplers.kernels.routines import compiled
from drawbridge.samplers.kernels.structs import Struct, struct


@struct
class Assembly(Struct):
    """Each adds a cross-product, times the product of a pair of multipliers, to a slot of the block's matrix."""

    count: int
    slots: Integers
    pairs: Integers
    pair_count: int
    firsts: Integers
    """With `seconds`, the multipliers in each pair."""
    seconds: Integers
    priors: Floats
    """What the priors put in each slot."""


@struct
class Outside(Struct):
    """The columns of the other blocks."""

    count: int
    coordinates: Integers
    multipliers: Integers
    inside: int
    """How many columns the block has."""
    starts: Integers
    """With `columns` and `products`, compressed rows of cross-products: for the block's columns, then for these."""
    columns: Integers
    products: Floats
    shifts: Floats
    """Added to the cross-product of each of the block's columns with the outside."""
    effect_count: int
    effects: Integers
    """The coordinates outside the block. Their priors are standard normal."""


@struct
class EffectBlock(Struct):
    coordinates: Integers
    """Of the effects, in the factor's order."""
    entries: Assembly
    outside: Outside
    products: Floats
    """One for each entry. The last are with the sum of the outside columns: each inside column's, then its own."""
    outside_squares: float
    factor: CholeskyFactor
    scratch: Floats
    """With room for each outside column, or for each pair."""


@compiled
def condition(block: EffectBlock, position: Floats, multipliers: Floats) -> None:
    """On the effects outside the block."""
    outside, weights = block.outside, block.scratch
    starts, columns, products = outside.starts, outside.columns, outside.products
    for column in range(outside.count):
        weights[column] = multipliers[outside.multipliers[column]] * position[outside.coordinates[column]]
    found, squares = offset(block.products, block.entries.count - outside.inside - 1), 0.0
    for row in range(outside.inside + outside.count):
        product = 0.0
        for entry in range(starts[row], starts[row + 1]):
            product += products[entry] * weights[columns[entry]]
        if row < outside.inside:
            found[row] = product + outside.shifts[row]
        else:
            squares += product * weights[row - outside.inside]
    found[outside.inside], block.outside_squares = squares, 0.0
    for effect in range(outside.effect_count):
        block.outside_squares += position[outside.effects[effect]] ** 2


@compiled
def assemble(block: EffectBlock, precision: float, multipliers: Floats) -> bool:
    """Makes the factor, or returns False. `precision` is that of a row of unit weight."""
    entries, values, weights, products = block.entries, block.factor.values, block.scratch, block.products
    slots, pairs = entries.slots, entries.pairs
    for pair in range(entries.pair_count):
        weights[pair] = precision * multipliers[entries.firsts[pair]] * multipliers[entries.seconds[pair]]
    copy(entries.priors, values, block.factor.pattern.slots)
    for entry in range(entries.count):
        values[slots[entry]] += weights[pairs[entry]] * products[entry]
    return factorise(block.factor)
