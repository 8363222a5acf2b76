"""From a checked job to its result.

run          the one entry point
posterior    the model's compiled functions, over a flat position
starts       where chains begin, from `modes` (the search) and `approximation` (a Gaussian at a point)
auto         which method to try, and whether to try again
attempt      one try: warm up, sample, diagnose, extend
methods/     each sampler's construction and tuning, with `gaussian` (metrics) and `centring` (hierarchies)
chains       runs the chains in blocks, on threads, against the clock
"""
