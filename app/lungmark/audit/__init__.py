"""The log of who saw, changed, exported or deleted what."""
