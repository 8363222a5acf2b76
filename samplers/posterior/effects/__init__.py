"""Proves that a model is a regression with normal group effects, and writes those as standard normal ones.

predictor   which parameters are effects, and the one expression through which the data depend on them
design      that expression as a sparse matrix, whose columns the other parameters scale
reading     the model in its new parameters, with all that a sampler needs to know of it
"""
