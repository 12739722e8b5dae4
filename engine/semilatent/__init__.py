"""Semilatent."""
