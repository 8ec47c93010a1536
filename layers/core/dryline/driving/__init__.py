"""The client's side of work that takes several operations."""
