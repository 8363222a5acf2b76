"""Predictions from a fit's stored draws, with no refit. Only `run` loads LLVM and Numba.

request, plan, run     what is asked, what that means, and its draws
scope                  the names that a prediction can report, and a ready-made family's
replay                 those of a custom model, whose statements are read again on new data
new_data, anchoring, latents     for that: the merged table, what stays as it was fitted, and new groups
"""
