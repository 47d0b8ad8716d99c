"""Running a trained model: its file, its checks and its figures. Nothing here trains."""
