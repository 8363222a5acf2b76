"""R-style formulas. They are parsed, and nothing in them is executed.

parser        text to the language's syntax tree
terms         the algebra of + - * : / ^ and of group terms
factors       what a term's factors hold on some rows: numbers, or categories
design        terms to the columns of a matrix, with contrasts that new rows reuse
geometry      the columns' scales, collinearity and separation
predictor     the statements of the linear predictor
fixed, groups those of its coefficients' columns, and of its group terms
"""
