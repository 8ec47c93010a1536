"""Real calls, pinned as cases."""
