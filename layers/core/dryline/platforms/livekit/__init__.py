"""An agent on LiveKit Agents, run in this process by text."""
