"""Checks of a run that need the model as well as its draws. Each stands alone and returns notices."""
