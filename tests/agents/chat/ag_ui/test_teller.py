import json
from datetime import UTC, datetime
from uuid import uuid4

from agents.chat.ag_ui.place import Place
from agents.chat.ag_ui.teller import Teller
from agents.runs.events import CallsSent, ToolProgress
from agents.runs.steps import CallStatus, ModelStep, ToolStep
from providers.calls import Usage
from providers.messages import Message, ToolCall

NOW = datetime.now(UTC)
CALL = ToolCall("same", "slow", "{}")


def round_at(number):
    sent = ToolStep(number + 1, CALL, "server", "slow", CallStatus.SENT, NOW)
    return [
        ModelStep(number, Message("assistant", (CALL,)), Usage(), NOW, NOW),
        CallsSent((sent,)),
        ToolProgress(sent.number, 1),
        ToolProgress(sent.number, 2, 2, "Done"),
        ToolStep(sent.number, CALL, "server", "slow", CallStatus.SUCCEEDED, NOW, NOW, "ok"),
    ]


def told(place, events):
    teller = Teller(place, "thread")
    blocks = teller.written(teller.catch_up(events)).split("\n\n")[:-1]
    pairs = [block.removeprefix("id: ").split("\ndata: ") for block in blocks]
    return [(id, json.loads(data)) for id, data in pairs]


def test_progress_is_told_once_wherever_the_client_stopped():
    run_id, events = uuid4(), round_at(1) + round_at(3)
    whole = told(Place(run_id), events)
    assert [event["value"] for _, event in whole[3:5]] == [
        {"toolCallId": f"{run_id}-2", "done": 1, "message": ""},
        {"toolCallId": f"{run_id}-2", "done": 2, "total": 2, "message": "Done"},
    ]
    for at, (id, _) in enumerate(whole, start=1):
        assert told(Place.parse(id), events) == whole[at:]


def test_an_id_stays_short_in_a_long_run():
    events = [event for number in range(1, 400, 2) for event in round_at(number)]
    assert max(len(id) for id, _ in told(Place(uuid4()), events)) < 70
