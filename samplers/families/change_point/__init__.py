"""`change_point`: whether the level of a series changed, when, and by how much.

family          the parameters, the step between two levels, and the answer
series          the rows in time, pooled where a time repeats
evidence        the chance of a change, weighed against none and against a trend
noise           each likelihood's priors, and how its values scatter around the level

The statements describe the change, given that there was one. A sampler would cross between "no change" and "a change at
some time" too rarely to count its visits, so that chance is integrated beforehand, and enters them as a number.
"""
