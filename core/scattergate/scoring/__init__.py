"""Labels for events, and scores of a gate against them. It needs numpy alone."""
