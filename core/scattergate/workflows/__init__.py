"""One workflow a job: from inputs to a typed result, which can save itself."""
