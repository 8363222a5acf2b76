"""`survival`: how long until an event, when some times are known only in part.

family          the parameters
spells          the forms of `Surv(...)`, and what each row then says of its time
lifetime        what every likelihood of times shares: censoring, late entry, strata, predictions and the answer
accelerated     the exponential, Weibull and lognormal, whose predictors stretch time
cox             proportional hazards on a smooth baseline
"""
