"""Files and wire formats, read into the model and written back."""
