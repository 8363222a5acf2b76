"""A checked model as the samplers see it: a density over one flat, unconstrained position. All of it is graphs."""
