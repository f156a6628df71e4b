"""A model provider that does as it is told, and refuses what the real ones refuse.

    python -m bench.scripted_model --port 9100

Routes
    POST /v1/chat/completions, /v1/responses, /v1/messages    streamed replies
    POST /v1/embeddings    64 numbers hashed from the words of each text
    GET  /v1/models        in Anthropic's pages, if its version header is sent
    GET  /_requests        the last 2,000 requests; DELETE forgets them
The /v1 routes also answer under /openai/v1, as Azure's do.

A reply is a step. The steps come from the last `@script [STEP, ...]` in this turn's user messages,
else the first in the system prompt; each model call of a turn takes the next step.
    {"text": "hello"}                    or a list, to choose where the chunks part
    {"words": 200, "delay_ms": 20}       w0 w1 ... w199, one chunk each
    {"calls": [["add", {"a": 1}]]}       a name matches the end of an offered tool's
    {"echo": true}                       repeats the latest tool results
    {"status": 429, "code": "insufficient_quota"}    also "message" and "headers"
    {"raw": [EVENT, ...]}                sends just these; a string goes out as it is
A step may add
    "reasoning": "hm"                    signed, and checked when it is replayed
    "stop": "max_tokens" or "refusal"
    "usage": {"input": 9, "output": 2, "cache_read": 4, "cache_write": 3}, or false for none
    "wait_ms": 500                       before the response begins
    "cut": true                          drops the connection halfway; "cleanly" closes it
    "error": "overloaded_error"          an error event halfway
    "times": 2                           its status, cut or error strikes only twice

With no script the model's name is the step: `words-200-20`, `fail-500`, `fail-401`, `fail-quota`;
any other name answers "ok". A name that starts with `mistral` keeps Mistral's rules, and one that
starts with `reasoner` refuses sampling settings and `max_tokens`, as OpenAI's newer models do.
One that ends in `blind` refuses images, and one that ends in `freeform` structured output.
"""
