"""Topic inference: arrays in, arrays out."""
