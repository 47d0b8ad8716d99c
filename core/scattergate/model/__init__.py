"""A trained model: its file, its answers, and the checks of a sample. Nothing here trains, or words a result."""
