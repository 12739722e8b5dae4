"""The command that runs the papers' experiments."""
