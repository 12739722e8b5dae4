"""Collections, labels and runs on disk, and readers for outside formats."""
