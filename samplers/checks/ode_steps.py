"""Whether the limit on a differential equation's steps cuts the posterior off.

Past that limit the density counts as zero, like a wall of the model. Chains stay on this side of it and agree.
"""

import numpy as np

from drawbridge.samplers.checks.estimates import RunEstimates
from drawbridge.samplers.compiler.ode import solutions_in
from drawbridge.samplers.result import Notice

DRAWS = 400
"""Evenly spaced. A tail that holds 1% of the mass is missed once in 55 times."""


def cut_off_by_steps(fit: RunEstimates) -> Notice | None:
    """The costliest draw must be further from the limit than from the median."""
    solutions = list(solutions_in(*(term.log_density for term in fit.plan.model.terms)))
    if not solutions:
        return None
    points = fit.points[:: max(len(fit.points) // DRAWS, 1)]
    for solution, steps in zip(solutions, fit.evaluate([each.steps for each in solutions], points), strict=True):
        if 2 * steps.max() - np.median(steps) >= solution.most_steps:
            return Notice(
                "ode_steps",
                f"A differential equation took up to {steps.max():,.0f} of the {solution.most_steps:,} steps that it "
                "may take. Values that need more were left out, so the results cannot be trusted. Raise `max_steps` "
                "in ode(...), or narrow the priors of its fastest rates.",
            )
    return None
