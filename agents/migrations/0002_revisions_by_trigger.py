"""Has the database write a revision whenever an agent's definition changes, however it changes.

To add a key to the definition, replace `agents_definition` in a new migration, and leave the key
out while it is unset so that no agent gains a revision for nothing.
"""

from django.db import migrations

# Only values that cannot hold a JSON null of their own pass through jsonb_strip_nulls.
DEFINITION = """
CREATE FUNCTION agents_definition(wanted bigint) RETURNS jsonb LANGUAGE sql STABLE AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'format', 1,
        'summary', nullif(agent.summary, ''),
        'prompt', jsonb_build_object(
            'id', prompt.id, 'name', prompt.name, 'version', prompt.version, 'body', prompt.body),
        'model', jsonb_build_object(
            'id', model.id, 'api_name', model.api_name,
            'provider_id', provider.id, 'provider', provider.name),
        'tools', (
            SELECT jsonb_agg(
                jsonb_build_object(
                    'server_id', server.id, 'server', server.name, 'tools', binding.tools)
                ORDER BY binding.position, binding.id)
            FROM agents_toolbinding binding JOIN tools_server server ON server.id = binding.server_id
            WHERE binding.agent_id = agent.id),
        'scopes', to_jsonb(nullif(agent.scopes, '{}')),
        'retrieval', jsonb_build_object(
            'mode', agent.retrieval_mode, 'top_k', agent.retrieval_top_k,
            'max_distance', agent.retrieval_max_distance),
        'context_policy', jsonb_build_object('window_messages', agent.window_messages),
        'limits', jsonb_build_object(
            'steps', agent.limit_steps, 'seconds', agent.limit_seconds,
            'tokens', agent.limit_tokens, 'cost_usd', trim_scale(agent.limit_cost_usd)::text)
    )) || jsonb_build_object(
        'settings', jsonb_build_object('extra', config.extra) || jsonb_strip_nulls(jsonb_build_object(
            'temperature', config.temperature, 'top_p', config.top_p, 'max_tokens', config.max_tokens))
    )
    FROM agents_agent agent
    JOIN agents_prompt prompt ON prompt.id = agent.prompt_id
    JOIN providers_modelconfig config ON config.id = agent.config_id
    JOIN providers_model model ON model.id = config.model_id
    JOIN providers_provider provider ON provider.id = model.provider_id
    WHERE agent.id = wanted
$$;
"""

SNAPSHOT = """
CREATE FUNCTION agents_snapshot(wanted bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    definition jsonb := agents_definition(wanted);
    newest agents_revision;
BEGIN
    SELECT * INTO newest FROM agents_revision WHERE agent_id = wanted ORDER BY number DESC LIMIT 1;
    IF definition IS NOT NULL AND definition IS DISTINCT FROM newest.spec THEN
        INSERT INTO agents_revision (agent_id, number, spec, prompt_id, author, created_at)
        VALUES (
            wanted, coalesce(newest.number, 0) + 1, definition, (definition #>> '{prompt,id}')::bigint,
            coalesce(current_setting('agentconsole.actor', true), ''), clock_timestamp());
    END IF;
END $$;

CREATE FUNCTION agents_take_lock() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('agentconsole.configuration'));
    RETURN NULL;
END $$;

-- Its argument is a query for the agents that the changed row, $1, is a part of.
CREATE FUNCTION agents_snapshot_affected() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT agents_snapshot(id) FROM (%s) affected (id)', TG_ARGV[0]);
BEGIN
    IF TG_OP <> 'INSERT' THEN EXECUTE query USING OLD; END IF;
    IF TG_OP <> 'DELETE' THEN EXECUTE query USING NEW; END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION agents_delete_revisions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM agents_revision WHERE agent_id = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER delete_revisions AFTER DELETE ON agents_agent
FOR EACH ROW EXECUTE FUNCTION agents_delete_revisions();
"""

WITH_MODEL = """
    SELECT agent.id FROM agents_agent agent
    JOIN providers_modelconfig config ON config.id = agent.config_id
    JOIN providers_model model ON model.id = config.model_id"""

PARTS = [
    ("agents_agent", "INSERT OR UPDATE", "SELECT $1.id"),
    ("agents_toolbinding", "INSERT OR UPDATE OR DELETE", "SELECT $1.agent_id"),
    ("tools_server", "UPDATE", "SELECT agent_id FROM agents_toolbinding WHERE server_id = $1.id"),
    ("providers_modelconfig", "UPDATE", "SELECT id FROM agents_agent WHERE config_id = $1.id"),
    ("providers_model", "UPDATE", f"{WITH_MODEL} WHERE model.id = $1.id"),
    ("providers_provider", "UPDATE", f"{WITH_MODEL} WHERE model.provider_id = $1.id"),
]


def watch(table: str, changes: str, affected: str) -> migrations.RunSQL:
    """The snapshot waits for the commit, so that one transaction makes one revision."""
    return migrations.RunSQL(
        [
            f"""CREATE TRIGGER take_lock BEFORE INSERT OR UPDATE OR DELETE ON {table}
            FOR EACH STATEMENT EXECUTE FUNCTION agents_take_lock()""",
            f"""CREATE CONSTRAINT TRIGGER snapshot AFTER {changes} ON {table}
            DEFERRABLE INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION agents_snapshot_affected($query${affected}$query$)""",
        ],
        [f"DROP TRIGGER take_lock ON {table}", f"DROP TRIGGER snapshot ON {table}"],
    )


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [DEFINITION, SNAPSHOT],
            """DROP FUNCTION agents_delete_revisions, agents_snapshot_affected, agents_take_lock,
            agents_snapshot, agents_definition CASCADE""",
        ),
        *(watch(*part) for part in PARTS),
    ]
