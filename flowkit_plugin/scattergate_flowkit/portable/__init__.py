"""The portable form: plain polygons that mimic a model's gate."""
