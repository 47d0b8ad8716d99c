"""Reading and writing Gating-ML 2.0."""
