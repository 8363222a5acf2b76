"""A regression's likelihoods. Each is one small subclass of `Response`, listed in `registry`.

response       what a likelihood must provide, and what all share
links          the scales of a linear predictor
additions      what may follow the outcome: frequency, weights, cens, se and trials
continuous, counts, categories, quantile     the likelihoods
outline        its columns by kind, and what each coefficient means
answer         the finding in words
"""
