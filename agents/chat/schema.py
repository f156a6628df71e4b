"""What the doors share in describing themselves to the OpenAPI schema."""

from providers.messages import Json

OBJECT = {"application/json": {"schema": {"type": "object"}}}
STREAM = {"text/event-stream": {"schema": {"type": "string"}}}


def operation(name: str, description: str, content: Json, *, answer: str, error: str) -> Json:
    return {
        "operationId": name,
        "description": description,
        "tags": ["chat"],
        "security": [{"token": []}],
        "responses": {
            "200": {"description": answer, "content": content},
            "default": {"description": error, "content": OBJECT},
        },
    }
