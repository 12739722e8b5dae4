"""Whole jobs, as the command line, the dashboard and notebooks call them."""
