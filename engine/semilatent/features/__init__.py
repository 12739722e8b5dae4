"""Media and text turned into words that keep their place and time."""
