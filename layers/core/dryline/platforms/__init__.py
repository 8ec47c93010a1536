"""One adapter for each place where an agent runs."""
