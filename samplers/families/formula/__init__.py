"""R-style formulas. They are parsed, and nothing in them is executed.

parser        text to the language's syntax tree
terms         the algebra of + - * : / ^, of group terms and of smooths
frame         the rows that a model's formulas read
ambiguity     columns that could be numbers or categories
factors       what a term's factors hold on some rows: numbers, or categories
bases         the functions that give several columns: poly, bs and ns
design        terms to the columns of a matrix, with contrasts that new rows reuse
geometry      the columns' scales, collinearity and separation
inputs        how the model's columns are made again from new rows
predictor     a linear predictor, as the sum of its components
component     what each kind of term must provide
fixed, groups, smooths     the kinds; `horseshoe` is a prior of the first, and `splines` the basis of the last
wiggliness    where a smooth's chains start
claims        what can be said of a fitted term
"""
