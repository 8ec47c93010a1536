"""Vapi, through its Chat API."""
