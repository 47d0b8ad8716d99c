"""The scattergate command: parse, call a workflow, print."""
