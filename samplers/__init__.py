"""Drawbridge's engine. It takes the same job as the service does:

    import samplers
    fit = samplers.sample({"target": {"family": "beta", "params": {"alpha": 2, "beta": 5}}, "seed": 1})
    fit.result.converged, fit.samples["x"].mean()

Importing it loads neither Numba nor LLVM.
"""

from samplers.fit import Fit, sample

__all__ = ["Fit", "sample"]
