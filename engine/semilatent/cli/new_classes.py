"""The commands that recognise new classes."""
