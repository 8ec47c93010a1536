"""Dryline's shared layer: everything that the functions and the command line have in common."""
