"""Model text and data to a checked `Model`. Every user error is found here, before a job is queued.

source, parser, syntax                        text to statements
data, values                                  the table, and arrays with labels
expressions, subscripts, calls, functions, probability    an expression to a graph
checker, ordering, parameters, observations, recurrences, data_use    statements to a model
"""
