"""A finished run, for people and for machines."""
