"""A prompt and tools on an OpenAI-compatible endpoint."""
