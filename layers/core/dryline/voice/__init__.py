"""Trials over a real phone call: test lines, dialling, polling and what follows the call."""
