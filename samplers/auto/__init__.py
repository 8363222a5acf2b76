"""From a checked job to its draws.

run        surveys the posterior, then tries and decides in turn until the policy stops
policy     those decisions, as tables of rules
part       the chains on one independent part of a model, under one strategy, and their warm-up
attempt    all the parts' chains, storing draws and judging them
report     the sampler's fields of the result
"""
