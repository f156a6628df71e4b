"""Runs spread evenly over 90 days, each with a charge, and one in 50 with feedback."""

from django.db import connection, transaction

from agentconsole.overview.jobs import tally_usage
from agentconsole.overview.models import TalliedDay
from bench.processes import until
from bench.product import Product
from core.jobs import enqueue
from core.jobs.models import Job

PEOPLE, AGENTS = 200, 12

_PEOPLE = """
    WITH added AS (
        INSERT INTO accounts_user
            (username, password, full_name, email, role, is_active, created_at)
        SELECT 'person' || n, '!', '', '', 'member', true, now() FROM generate_series(1, %s) n
        RETURNING id)
    INSERT INTO runs_conversation
        (id, owner_id, title, has_attachments, is_unattended, created_at, updated_at)
    SELECT gen_random_uuid(), id, 'Made up', false, false, now(), now() FROM added
"""
# Each person uses three agents.
_RUNS = """
    WITH talks AS (SELECT *, row_number() OVER () - 1 AS place FROM runs_conversation),
    agents AS (SELECT id, name, row_number() OVER (ORDER BY id) - 1 AS place FROM agents_agent),
    made AS (
        SELECT n, lpad(to_hex(n), 32, '0')::uuid AS id,
            now() - (%(end)s - n) * interval '90 days' / (%(end)s - %(first)s) AS at,
            floor(random() * %(people)s)::int AS person, floor(random() * 3)::int AS choice
        FROM generate_series(%(first)s, %(end)s - 1) n),
    runs AS (
        INSERT INTO runs_run (
            id, conversation_id, user_id, agent_id, agent_name, revision, prompt_version, provider,
            model, status, text, has_output, notes, context_json, input_tokens, output_tokens,
            cache_read_tokens, cache_write_tokens, reasoning_tokens, started_at, finished_at,
            cancel_requested, leg)
        SELECT made.id, talks.id, owner_id, agents.id, name, 1, 1, 'made-up', 'model' || choice,
            CASE WHEN random() < 0.02 THEN 'failed' ELSE 'succeeded' END, '', false, '[]', '',
            0, 0, 0, 0, 0, at, at + (choice + random() * 4) * interval '1 second', false, 0
        FROM made JOIN talks ON talks.place = person
        JOIN agents ON agents.place = (person %% 4) * (person %% 3 + 1) + choice
        ORDER BY n
        RETURNING id, user_id, agent_id, agent_name, model, started_at),
    thumbs AS (
        INSERT INTO runs_feedback (run_id, user_id, rating, comment, handled, given_at)
        SELECT id, user_id, CASE WHEN random() < 0.8 THEN 'up' ELSE 'down' END, '',
            random() < 0.95, started_at
        FROM runs WHERE random() < 0.02)
    INSERT INTO spending_charge (
        id, purpose, kind, provider, model, user_id, organization_ids, agent_id, agent_name,
        agent_ids, run_id, input_tokens, cost_usd, outcome, output_tokens, cache_read_tokens,
        cache_write_tokens, reasoning_tokens, created_at)
    SELECT id, 'run', 'chat', 'made-up', model, user_id, '{}', agent_id, agent_name,
        ARRAY[agent_id], id, 0, CASE WHEN model <> 'model2' THEN random() / 50 END, 'succeeded',
        0, 0, 0, 0, started_at
    FROM runs
"""


def prepare(product: Product) -> None:
    provider = {"name": "made-up", "kind": "openai-compatible", "base_url": product.url}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "made-up", "api_name": "model"})
    product.api("POST", "/organizations", {"name": "team"})
    product.api(
        "POST", "/users", {"username": "author", "role": "author", "organizations": ["team"]}
    )
    for number in range(AGENTS):
        document = {
            "description": "Never called.",
            "model": "made-up:model",
            "organization": "team",
        }
        product.api("PUT", f"/agents/agent{number}/document", document)
    with connection.cursor() as cursor:
        cursor.execute(_PEOPLE, [PEOPLE])


def load(numbers: range) -> None:
    span = {"first": numbers.start, "end": numbers.stop, "people": PEOPLE}
    with connection.cursor() as cursor:
        with transaction.atomic():
            cursor.execute(_RUNS, span)
        cursor.execute("ANALYZE")


def tally() -> None:
    TalliedDay.objects.all().delete()
    job = enqueue(tally_usage, None)
    until(lambda: Job.objects.filter(id=job.id, status="succeeded").exists(), 600)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE overview_tally")
