"""Programs that make the sample collections. They are not part of the wheel."""
