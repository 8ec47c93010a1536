"""Personal data in a recorded call: finding it, and putting stand-ins in its place."""
