"""A stored fit as the page presents it. This runs in a scorer process, and every fitted figure is a prediction.

choice      which picture suits a fit
curve, survival, series, estimates, replicates      the pictures
outline     what the variables mean, and which columns a prediction needs
recorded    the fit's own rows: the outcome with its censoring and weights, and the predictors
predicted   draws of any quantity on any rows
layers      marks from arrays
"""
