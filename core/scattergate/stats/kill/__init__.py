"""Kill curves: from a table of survival to LD50s and their ratios."""
