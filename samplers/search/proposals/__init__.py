"""Proposals that follow a posterior so closely that they need no gradient and all but no chain.

proposal    what one is, its trial, and the check of its weights
profiled    a fit for a nearly normal posterior, of any size
mixture     a fit for a bent or skewed one, of a few coordinates
choice      whether either is worth making
"""
