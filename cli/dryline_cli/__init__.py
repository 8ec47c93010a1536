"""The command line and the laptop host."""
