"""ElevenLabs Agents, through simulation tests and the text WebSocket."""
