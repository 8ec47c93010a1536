"""A call's sound, in real time: 8 kHz mu-law over a WebSocket, its faults and its recording."""
