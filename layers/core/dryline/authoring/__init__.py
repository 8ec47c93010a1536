"""Making and checking teams and cases."""
