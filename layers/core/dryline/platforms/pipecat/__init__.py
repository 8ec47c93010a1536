"""A bot on Pipecat, run in this process by text."""
