"""A post's numbers against the facts. Start at `binder`."""
