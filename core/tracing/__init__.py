"""Traces and logs, sent over OTLP to the backends that are rows or that OTEL_* names."""
