extends: ../northwind.yaml
configs:
  live: {platform: http, url: "http://127.0.0.1:8711/turn"}
