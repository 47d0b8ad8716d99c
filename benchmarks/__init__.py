"""Speed and accuracy beside what users would do otherwise."""
