"""OTLP on the wire: protobuf, JSON, and the spans that they hold."""
