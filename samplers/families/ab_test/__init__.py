"""`ab_test`: which of several variants is best on one metric, and by how much.

family          the parameters, the comparison of variants and the answer
experiment      the rows by variant, which every metric starts from
events          the metrics `conversion` and `count`
amounts         the metrics `continuous` and `revenue`

A variant's default priors come from its own rows. Only one with too few of them borrows from the others, and is named.
"""
