# The Collector sends everything to Playhead, which masks secrets and passes it on:
#   playhead serve --forward https://backend.example
# It needs the contrib distribution.
extensions:
  file_storage: {directory: /var/lib/otelcol, create_directory: true}
receivers:
  otlp:
    protocols:
      grpc: {endpoint: 0.0.0.0:4317}
      http: {endpoint: 0.0.0.0:4318}
exporters:
  otlp_http/playhead:
    endpoint: http://playhead:4318
    headers: {authorization: "Bearer ${env:PLAYHEAD_INGEST_TOKEN}"}
    sending_queue: {storage: file_storage}
    retry_on_failure: {max_elapsed_time: 0}
service:
  extensions: [file_storage]
  pipelines:
    traces: {receivers: [otlp], exporters: [otlp_http/playhead]}
    logs: {receivers: [otlp], exporters: [otlp_http/playhead]}
    metrics: {receivers: [otlp], exporters: [otlp_http/playhead]}
