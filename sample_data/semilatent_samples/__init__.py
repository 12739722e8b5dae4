"""Two small collections, in the format that users bring."""
