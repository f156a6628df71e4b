from itertools import count

from django.core.exceptions import ValidationError

from agents.models import Agent, Prompt
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
from core.writes import configuring, first_problem


def add_prompt_version(caller: Caller, prompt: Prompt) -> None:
    """Saves `prompt` as the next version under its name."""
    caller.require_staff("write prompts")
    prompt.author_id = caller.user_id
    try:
        prompt.clean_fields()
    except ValidationError as error:
        raise first_problem(error) from error
    if not prompt.body.strip():
        raise Invalid("A prompt cannot be empty.", field="body")
    with configuring(caller):
        earlier = Prompt.objects.filter(name=prompt.name)
        if earlier.exists() and not earlier.visible_to(caller).exists():
            raise Conflict(
                "Someone else has a prompt of this name. Choose another.",
                code="name_taken",
                field="name",
            )
        prompt.save()


def reword(caller: Caller, agent: Agent, body: str) -> None:
    """Points `agent` at a prompt that says `body`, which is the next version if it is new."""
    if not body.strip():
        raise Invalid("The prompt cannot be empty.", field="description")
    if agent.prompt_id and agent.prompt.body == body:
        return
    name = agent.prompt.name if agent.prompt_id else _free_name(agent.name)
    agent.prompt = Prompt.objects.create(name=name, body=body, author_id=caller.user_id)


def _free_name(stem: str) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not Prompt.objects.filter(name=name).exists())
