"""Model text and data to a checked `Model`. Every user error is found here, before a job is queued.

source, parser, syntax                                      text to statements
data, values                                                the table, and arrays with labels
expressions, labels, subscripts, calls, functions, probability    an expression to a graph
checker, ordering, parameters, observations, imputation, recurrences    statements to a model
data_use, non_finite, hints                                 refusals that need more than shapes, and advice
initial_values                                              a job's `init`
"""
