"""A gating hierarchy as a value, our gate in it, and FlowKit's gating run on it."""
