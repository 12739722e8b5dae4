"""Synthetic clips of social events, with sound, whose truth is known."""
