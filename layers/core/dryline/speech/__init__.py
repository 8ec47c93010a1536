"""Text compared as a listener would hear it, in English and Spanish. Pure functions.

The larger patterns stay text until they are used, since compiling them all would slow every command's start.
"""
