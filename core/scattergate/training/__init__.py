"""Fitting and validating models. It needs the [train] extra, apart from `notes` and `ranking`."""
