"""A checked model as the samplers see it: a density over one flat, unconstrained position. All of it is graphs.

rewrites                       what is done to a model before it is sampled, in order
space, transforms, narrowing   its coordinates, and the density over them
structure                      what its form says about where modes could hide
affine, generalised_linear     what is linear in it
shrinkage                      arrays that were non-centred by hand, element by element
normal_parameter               what a rewrite puts in a parameter's place
conditionals/                  its full conditionals, for Gibbs updates
effects/                       group effects that can be drawn in blocks
latent/                        Gaussian series that can be integrated out
explain                        why a position has no finite density
"""
