"""Polygons that are fitted to events. Their edges are straight in raw units, as a sorter's are."""
