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
                    'server_id', server.id, 'server', server.name, 'tools', binding.tools,
                    'approve', nullif(binding.approve, '{}'), 'approvers_id', binding.approvers_id,
                    'approvers', (
                        SELECT name FROM accounts_organization WHERE id = binding.approvers_id))
                ORDER BY binding.position, binding.id)
            FROM agents_toolbinding binding JOIN tools_server server ON server.id = binding.server_id
            WHERE binding.agent_id = agent.id),
        'skills', (
            SELECT jsonb_agg(
                jsonb_build_object(
                    'id', skill.id, 'name', skill.name, 'load', link.load,
                    'description', skill.description, 'content', skill.content)
                ORDER BY link.position, link.id)
            FROM agents_skilllink link JOIN agents_skill skill ON skill.id = link.skill_id
            WHERE link.agent_id = agent.id),
        'sub_agents', (
            SELECT jsonb_agg(
                jsonb_build_object('id', child.id, 'name', child.name) ORDER BY link.position, link.id)
            FROM agents_subagentlink link JOIN agents_agent child ON child.id = link.sub_agent_id
            WHERE link.agent_id = agent.id),
        'output_schema', nullif(agent.output_schema_json, ''),
        'chained_action', CASE WHEN agent.action_kind <> '' THEN jsonb_build_object(
            'kind', agent.action_kind, 'target', agent.action_target,
            'server_id', agent.action_server_id,
            'server', (SELECT name FROM tools_server WHERE id = agent.action_server_id)) END,
        'audience', agent.audience,
        'category', agent.category,
        'tags', to_jsonb(nullif(agent.tags, '{}')),
        'extracts', CASE WHEN agent.extracts_origin <> '' THEN jsonb_build_object(
            'origin', agent.extracts_origin, 'doctype', agent.extracts_doctype) END,
        'scopes', to_jsonb(nullif(agent.scopes, '{}')),
        'retrieval', jsonb_build_object(
            'mode', agent.retrieval_mode, 'top_k', agent.retrieval_top_k,
            'max_distance', agent.retrieval_max_distance),
        'context_policy', jsonb_build_object('window_messages', agent.window_messages),
        'limits', jsonb_build_object(
            'steps', agent.limit_steps, 'depth', agent.limit_depth, 'seconds', agent.limit_seconds,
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
CREATE FUNCTION agents_snapshot(wanted bigint, through text DEFAULT '') RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    definition jsonb := agents_definition(wanted);
    newest agents_revision;
BEGIN
    SELECT * INTO newest FROM agents_revision WHERE agent_id = wanted ORDER BY number DESC LIMIT 1;
    IF definition IS NOT NULL AND definition IS DISTINCT FROM newest.spec THEN
        INSERT INTO agents_revision (agent_id, number, spec, prompt_id, author, reason, through, created_at)
        VALUES (
            wanted, coalesce(newest.number, 0) + 1, definition, (definition #>> '{prompt,id}')::bigint,
            coalesce(current_setting('agentconsole.actor', true), ''),
            coalesce(current_setting('agentconsole.reason', true), ''), through, clock_timestamp());
    END IF;
END $$;

CREATE FUNCTION agents_take_lock() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('agentconsole.configuration'));
    RETURN NULL;
END $$;

-- Its arguments are a query for the agents that the changed row, $1, is a part of, and an
-- expression that names the row if it is a shared one.
CREATE FUNCTION agents_snapshot_affected() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    query text := format(
        'SELECT agents_snapshot(id, %s) FROM (%s) affected (id)', TG_ARGV[1], TG_ARGV[0]);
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

ALTER TABLE agents_agent ADD CONSTRAINT published_revision_exists FOREIGN KEY (id, published)
REFERENCES agents_revision (agent_id, number) DEFERRABLE INITIALLY DEFERRED;
"""

WITH_MODEL = """
    SELECT agent.id FROM agents_agent agent
    JOIN providers_modelconfig config ON config.id = agent.config_id
    JOIN providers_model model ON model.id = config.model_id"""

WITH_SERVER = """
    SELECT agent_id FROM agents_toolbinding WHERE server_id = $1.id
    UNION SELECT id FROM agents_agent WHERE action_server_id = $1.id"""
# An agent comes before its parents, which hold its name.
WITH_PARENTS = (
    "SELECT $1.id UNION ALL SELECT agent_id FROM agents_subagentlink WHERE sub_agent_id = $1.id"
)

ANY_CHANGE = "INSERT OR UPDATE OR DELETE"
PARTS = [
    (
        "agents_agent",
        "INSERT OR UPDATE",
        WITH_PARENTS,
        "CASE WHEN id = $1.id THEN '' ELSE 'agent ' || $1.name END",
    ),
    ("agents_toolbinding", ANY_CHANGE, "SELECT $1.agent_id", "''"),
    ("agents_skilllink", ANY_CHANGE, "SELECT $1.agent_id", "''"),
    ("agents_subagentlink", ANY_CHANGE, "SELECT $1.agent_id", "''"),
    (
        "agents_skill",
        "UPDATE",
        "SELECT agent_id FROM agents_skilllink WHERE skill_id = $1.id",
        "'skill ' || $1.name",
    ),
    (
        "accounts_organization",
        "UPDATE",
        "SELECT agent_id FROM agents_toolbinding WHERE approvers_id = $1.id",
        "'organization ' || $1.name",
    ),
    ("tools_server", "UPDATE", WITH_SERVER, "'server ' || $1.name"),
    (
        "providers_modelconfig",
        "UPDATE",
        "SELECT id FROM agents_agent WHERE config_id = $1.id",
        "CASE WHEN $1.shared THEN 'model config ' || $1.id ELSE '' END",
    ),
    (
        "providers_model",
        "UPDATE",
        f"{WITH_MODEL} WHERE model.id = $1.id",
        "'model ' || $1.api_name",
    ),
    (
        "providers_provider",
        "UPDATE",
        f"{WITH_MODEL} WHERE model.provider_id = $1.id",
        "'provider ' || $1.name",
    ),
]


def watch(table: str, changes: str, affected: str, through: str) -> migrations.RunSQL:
    """The snapshot waits for the commit, so that one transaction makes one revision."""
    return migrations.RunSQL(
        [
            f"""CREATE TRIGGER take_lock BEFORE INSERT OR UPDATE OR DELETE ON {table}
            FOR EACH STATEMENT EXECUTE FUNCTION agents_take_lock()""",
            f"""CREATE CONSTRAINT TRIGGER snapshot AFTER {changes} ON {table}
            DEFERRABLE INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION agents_snapshot_affected(
                $query${affected}$query$, $name${through}$name$)""",
        ],
        [f"DROP TRIGGER take_lock ON {table}", f"DROP TRIGGER snapshot ON {table}"],
    )


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [DEFINITION, SNAPSHOT],
            """ALTER TABLE agents_agent DROP CONSTRAINT published_revision_exists;
            DROP FUNCTION agents_delete_revisions, agents_snapshot_affected, agents_take_lock,
            agents_snapshot, agents_definition CASCADE""",
        ),
        *(watch(*part) for part in PARTS),
    ]
