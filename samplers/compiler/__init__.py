"""From array expressions to machine code.

graph, elementwise, special, tails, indexing, reductions, linear_algebra, loops, noise   the operations
kalman                                                                                   a linear Gaussian system as one
ode                                                                                      differential equations
simplify, totals (with rows and least_squares), log_sums, stable                         rewrites
intervals, gradient                                                                      analysis and differentiation
row_sums, indicators                                                                     sums that many points can share
skeleton                                                                                 a graph apart from its data
backend/, routines/, native, batch                                                       only these load LLVM or Numba
"""

from drawbridge.samplers.compiler import simplify as _simplify  # noqa: F401  Registers the operators and their rewrite rules.
