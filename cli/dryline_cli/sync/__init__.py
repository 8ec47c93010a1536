"""Folder to store and back, overwriting the edits of neither."""
