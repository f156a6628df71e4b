"""Health checks, Prometheus's page, and the id, count and log line of each request."""
