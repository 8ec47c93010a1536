extends: ../northwind.yaml
configs:
  live: {platform: pipecat, entry: bot.py:make_pipeline}
