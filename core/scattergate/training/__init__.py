"""Fitting and validating models. Only this package needs torch and scikit-learn."""
