"""Model text and data to a checked `Model`. Every user error is found here, before a job is queued.

Text to statements:      source, parser, syntax
Data:                    data (the table), values (arrays with labels)
An expression's graph:   context, expressions, labels, subscripts, calls, functions, probability, ode
Statements to a model:   checker, ordering, parameters, observations, imputation, recurrences, stages, model
Further refusals:        data_use, non_finite, hints (advice for other dialects)
What depends on rows:    flow, tracing
A table as bytes:        stored_table
A job's `init`:          initial_values
"""
