"""Readers for the forms in which people bring their items."""
