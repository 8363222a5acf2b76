"""From a checked job to its result.

run          the one entry point
posterior    the model's compiled functions, over a flat position, without the `leaves` that no data depend on
starts       where chains begin: `dispersal` scatters points, and `modes` climbs from them (`settling`, if discrete)
auto         which method to try first, and `remedies` what to try next
attempt      one try: warm up, rescue the `stranded`, sample, diagnose, look for signs that it is `improper`, extend
reach        whether the user's proposals reach the tails
methods/     each sampler's construction and tuning, with `gaussian` (metrics) and `centring` (hierarchies)
chains       runs the chains in blocks, on threads, against the clock
"""
