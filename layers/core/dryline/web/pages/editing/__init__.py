"""Forms that edit a stored document and lose nothing of it."""
