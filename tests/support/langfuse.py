"""A stand-in for Langfuse on loopback, written from the API definition in its Python SDK 5.3."""

from base64 import b64encode
from datetime import UTC, datetime
from math import ceil
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.collector import Collector

PUBLIC_KEY, SECRET_KEY = "pk-lf-1", "sk-lf-2"
BASIC = f"Basic {b64encode(f'{PUBLIC_KEY}:{SECRET_KEY}'.encode()).decode()}"
SCORE_KEYS = {"id", "traceId", "observationId", "name", "value", "dataType", "timestamp", "comment"}


class FakeLangfuse:
    def __init__(self, dataset):
        self.dataset, self.items, self.scores = dataset, {}, {}
        self.traces, self.failing = Collector(), {}  # a status, by route

    def put(self, id, input, expected=None, status="ACTIVE"):
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        self.items[id] = {
            **{"createdAt": now, "updatedAt": now, "mediaReferences": []},
            **{"id": id, "status": status, "input": input, "expectedOutput": expected},
            **{"metadata": None, "datasetId": "d1", "datasetName": self.dataset},
        }

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        route = scope["raw_path"].decode().removeprefix("/api/public/")
        if request.headers.get("authorization") != BASIC:
            status, body = 401, {"message": "Invalid credentials."}
        elif route in self.failing:
            status, body = self.failing[route], {"message": SECRET_KEY}
        elif route == "otel/v1/traces":
            return await self.traces(scope, receive, send)
        else:
            status, body = await self._answer(request, route)
        await JSONResponse(body, status)(scope, receive, send)

    async def _answer(self, request, route):
        query = request.query_params
        match request.method, route.split("/"):
            case "GET", ["v2", "datasets", name] if unquote(name) == self.dataset:
                return 200, {"id": "d1", "name": self.dataset}
            case "GET", ["dataset-items"] if query["datasetName"] == self.dataset:
                page, limit, count = int(query["page"]), int(query["limit"]), len(self.items)
                items = [*reversed(self.items.values())][(page - 1) * limit : page * limit]
                meta = {"page": page, "limit": limit, "totalItems": count}
                return 200, {"data": items, "meta": meta | {"totalPages": ceil(count / limit)}}
            case "POST", ["scores"]:
                for score in await request.json():
                    assert score.keys() <= SCORE_KEYS and isinstance(score["value"], int | float)
                    self.scores[score["id"], score["timestamp"]] = score
                return 202, {"message": "Accepted"}
        return 404, {"message": "Not found."}
