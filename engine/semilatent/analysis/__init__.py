"""What a fitted model says about a collection."""
