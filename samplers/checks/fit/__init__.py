"""Whether the model could have made the data.

At any one posterior draw, the randomised quantile residuals of a true model are independent and standard normal,
whatever the likelihood and however many parameters it has (Dunn and Smyth 1996; Johnson 2007). So every check is a
classical test of a normal sample, and no replicate data are simulated.

residuals       an observed statement's residuals and predictors, on a sample of its rows
discrepancies   the tests, on arrays alone
inflation       how much wider the intervals must be, where the checks pass
wording         what each failure means, and what to try
verdict         `checks`, `fits_data` and `poor_fit`
"""
