extends: ../northwind.yaml
configs:
  live: {platform: livekit, entry: agent.py:Receptionist}
