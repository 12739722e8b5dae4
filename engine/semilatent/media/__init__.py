"""Decoding, and previews that browsers can play."""
