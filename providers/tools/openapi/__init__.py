"""An HTTP service as tools: one for each operation in its Swagger or OpenAPI document."""
