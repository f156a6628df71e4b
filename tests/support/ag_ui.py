"""A client of the AG-UI routes, and the protocol's rules of order."""

import json
from uuid import uuid4

import pytest


def events_of(response):
    """Each server-sent event as (id, data)."""
    assert response.status_code == 200, response.read()
    fields = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            yield fields.pop("id"), json.loads(fields.pop("data"))


def of_type(events, kind, **fields):
    found = [event for _, event in events if event["type"] == kind]
    return [event for event in found if all(event.get(k) == v for k, v in fields.items())]


def text_of(events, kind="TEXT_MESSAGE_CONTENT", child=None):
    return "".join(event["delta"] for event in of_type(events, kind, subagentRunId=child))


def gist(events):
    """What was told, however it was cut into deltas and whichever of parallel things came first."""
    told = {}
    for _, event in events:
        key = json.dumps({name: value for name, value in event.items() if name != "delta"})
        told[key] = told.get(key, "") + event.get("delta", "once")
    return told


def _has_null(value):
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is None or any(map(_has_null, inner))


def well_ordered(events):
    """Checks whole runs, one after another, and returns them."""
    is_running, open_now, ever, unanswered = False, set(), set(), set()
    for _, event in events:
        kind, _, verb = event["type"].rpartition("_")
        child = ("SUBAGENT", event.get("subagentRunId"))
        assert not _has_null(event) and event.get("delta") != "", event
        assert is_running != (event["type"] == "RUN_STARTED"), event
        assert kind == "SUBAGENT" or child[1] is None or child in open_now, event
        if kind == "RUN":
            assert not open_now
            is_running, ever = verb == "STARTED", {key for key in ever if key[0] != "SUBAGENT"}
        elif verb == "RESULT":
            unanswered.remove(event["toolCallId"])
        elif kind:
            key = (kind, event.get("toolCallId") or event.get("messageId") or child[1])
            if verb in ("START", "STARTED"):
                assert key not in ever, event
                ever.add(key)
                open_now.add(key)
            assert key in open_now, event
            if verb in ("END", "FINISHED", "ERROR"):
                open_now.remove(key)
                unanswered |= {key[1]} if kind == "TOOL_CALL" else set()
    assert events and not is_running
    assert len({id for id, _ in events}) == len(events)
    return events


class AgUi:
    def __init__(self, door):
        self.door, self.opened = door, []

    def send(self, person, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
        headers["Authorization"] = f"Bearer {person.token}"
        request = self.door.http.build_request(
            method, self.door.url + path, json=body, headers=headers
        )
        self.opened.append(self.door.http.send(request, stream=True))
        return self.opened[-1]

    def chat(self, person, agent, text, conversation=None, stream=True):
        body = {"model": agent, "messages": [{"role": "user", "content": text}], "stream": stream}
        return self.send(person, "POST", "/chat", body, X_Conversation_Id=conversation)

    def run(self, person, agent, *texts, thread="thread", **keys):
        roles = ("user", "assistant")
        messages = [{"id": str(n), "role": roles[n % 2], "content": t} for n, t in enumerate(texts)]
        body = {"threadId": thread, "runId": str(uuid4()), "messages": messages, **keys}
        return self.send(person, "POST", f"/ag-ui/{agent}", body)

    def watch(self, person, started, after=None):
        path = f"/api/v1/conversations/{started.headers['X-Conversation-Id']}/events"
        return self.send(person, "GET", path, Last_Event_ID=after)


@pytest.fixture
def ag_ui(door):
    yield (client := AgUi(door))
    for response in client.opened:
        response.close()
