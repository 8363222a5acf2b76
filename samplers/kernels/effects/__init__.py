"""The compiled half of the sampler for group effects. It has a cache of its own, which an edit above also renews.

cholesky    a sparse Cholesky factor: its pattern, its values, and solves with it
block       one block of effects: their normal distribution given the scales and the other blocks
sweep       the update: for each block in turn, its scales and then its effects
"""
