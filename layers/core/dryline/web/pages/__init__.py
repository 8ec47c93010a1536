"""The web page: one module a screen, each calling the same operations as the API."""
