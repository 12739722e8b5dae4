"""The pages. Each has a `show(context)` that reads results and lays them out."""
