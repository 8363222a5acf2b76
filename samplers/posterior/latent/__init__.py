"""Integrates latent Gaussian series and fields out of a model, and draws them back exactly.

equations      running sums and recurrences, as equations between unknown arrays
squares        a log density, as weighted squares of affine expressions
coefficients   the sparse coefficients of an affine expression
system         which parameters are latent, and the rows that they obey
schedule       the order in which a Kalman filter takes those rows
marginal       the model that is left, and the draw
"""
