"""From array expressions to machine code.

graph, elementwise, special, indexing, reductions, linear_algebra, loops, noise   the operations
simplify, totals                                                                  rewrites
intervals, gradient                                                               analysis and differentiation
backend/, native                                                                  LLVM; only these load it
"""

from samplers.compiler import simplify as _simplify  # noqa: F401  Registers the operators and their rewrite rules.
