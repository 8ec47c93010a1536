"""Answering, recording and forwarding tool calls."""
