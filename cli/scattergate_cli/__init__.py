"""The scattergate command: parse, call, print."""
