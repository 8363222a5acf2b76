"""Full conditional distributions, worked out from the structure of the model's graphs.

scheme       which update each parameter gets
conjugate    gamma, beta and Dirichlet draws; `gaussian` has the normal ones, and `forms` the proofs for both
local        the log conditional density of each site, from the rows that `footprint` finds
proposals    the Metropolis-Hastings proposals that a user gives in their place
"""
