"""The Semilatent dashboard."""
