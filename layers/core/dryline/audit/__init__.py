"""Finding what went wrong in real calls."""
