"""Prepares the sampler for a model with group effects. It takes the place of the search for modes.

patterns    which effects are drawn together, and the pattern of each block's Cholesky factor
blocks      a block's cross-products, laid out for the kernel
expansion   for a likelihood that is not normal: the weights under which `cross_products` stand in for it
sweeps      a posterior's compiled functions and blocks, from which each chain's sweep is made
pilot       short runs from scales far apart, which give the chains their starts
"""
