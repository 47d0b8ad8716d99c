"""The work of add-gate: from a model, a gate file and samples to files that need none of our software."""
