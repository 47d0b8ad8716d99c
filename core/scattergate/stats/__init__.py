"""Scores of a gate against labels and plate counts."""
