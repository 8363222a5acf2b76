"""What is learnt about a posterior before any chain runs.

survey          the result: its modes, where each chain starts, and whether it is `improper` or has a `symmetry`
exploration     the order of the search: climbs from a `scatter`, from the model's own `seeds`, and from `scans`
modes           the peaks that climbs reach, each with an `approximation` that gives its `mass`
discrete        the same for models with discrete parameters
proposal        a fit to a lone mode that is close enough to propose from
effects/        in place of all that, for a regression with many group effects: their blocks, and pilot runs
stranded        restarts a chain that warm-up finds in a mode of negligible mass
"""
