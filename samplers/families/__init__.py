"""What a job's `target.family` names. Each family writes statements in the model language, and has no sampling code.

registry, family                     every family by name, and what a family is
distribution_families                one family for each distribution
regression, ab_test, survival, dose_response, change_point, meta_analysis     the families
responses/, formula/                 a regression's left side, and its right side
rows, roles, frequency               the user's table, read and checked in the user's own terms
fields, messages                     one of its columns, and what is said of columns that are wrong
inputs, recipe                       how its columns are made from any table, and what a fit stores of that
builder                              expressions of the language, built as syntax trees and printed
script, template, priors, scales     the statements and columns that a family writes
outline                              what its variables mean, and which picture suits it
finding                              how a family states what it found
"""
