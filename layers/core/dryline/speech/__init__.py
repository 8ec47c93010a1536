"""Text compared as a listener would hear it, in English and Spanish. Pure functions."""
