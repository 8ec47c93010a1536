"""Dryline beside promptfoo, mountebank and WireMock, against its speed targets."""
