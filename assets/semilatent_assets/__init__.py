"""Logo and theme."""
