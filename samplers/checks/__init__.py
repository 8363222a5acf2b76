"""Checks of a run that need the model as well as its draws.

sampling                     whether the draws come from the model, with rounding, stuck_discrete and proposal_tails
ode_steps                    whether a solver's limit cuts the posterior off
fit/                         whether the model could have made the data
prior_conflict               whether the data contradict a prior
default_priors               whether a family's own priors pull or decide its answer
rewriting                    a family's statements with priors widened, or a likelihood weakened
cross_validation             how well the model predicts
answer                       a family's finding in words, with the reasons for doubt
estimates                    the draws, as the others read them
"""
