"""Adds the keys for summaries, memories and state. Unset, they are no part of a revision."""

from importlib import import_module

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

FORMER = import_module("agents.migrations.0002_revisions_by_trigger").DEFINITION

DEFINITION = """
CREATE OR REPLACE FUNCTION agents_definition(wanted bigint) RETURNS jsonb LANGUAGE sql STABLE AS $$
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
        'context_policy', jsonb_build_object(
            'window_messages', agent.window_messages,
            'summarize_after_messages', nullif(agent.summarize_after_messages, 40),
            'summarizer_id', agent.summarizer_id,
            'summarizer', (SELECT name FROM agents_agent WHERE id = agent.summarizer_id)),
        'memory', CASE WHEN agent.memory_top_k IS NOT NULL THEN jsonb_build_object(
            'top_k', agent.memory_top_k) END,
        'state', CASE WHEN agent.state_namespace_id IS NOT NULL THEN jsonb_build_object(
            'namespace_id', agent.state_namespace_id,
            'namespace', (SELECT name FROM state_namespace WHERE id = agent.state_namespace_id),
            'views', agent.state_views, 'rows', agent.state_rows, 'chars', agent.state_chars,
            'approve', nullif(agent.state_approve, false)) END,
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


def follow_renames(table: str, column: str, noun: str) -> migrations.RunSQL:
    return migrations.RunSQL(
        f"""CREATE CONSTRAINT TRIGGER snapshot_on_rename AFTER UPDATE OF name ON {table}
        DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (OLD.name <> NEW.name)
        EXECUTE FUNCTION agents_snapshot_affected(
            'SELECT id FROM agents_agent WHERE {column} = $1.id', $name$'{noun} ' || $1.name$name$)""",
        f"DROP TRIGGER snapshot_on_rename ON {table}",
    )


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_revisions_by_trigger"),
        ("state", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="memory_top_k",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The most that one turn is shown.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(50),
                ],
                verbose_name="memories",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="state_approve",
            field=models.BooleanField(
                db_default=False, default=False, verbose_name="writes need approval"
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="state_chars",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="For all views together.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(200000)],
                verbose_name="characters",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="state_namespace",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="agents",
                to="state.namespace",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="state_rows",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The most of each view.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(1000)],
                verbose_name="rows",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="state_views",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The most that a turn is shown.",
                null=True,
                validators=[django.core.validators.MaxValueValidator(100)],
                verbose_name="views",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="summarize_after_messages",
            field=models.PositiveIntegerField(
                db_default=40,
                default=40,
                help_text="How many messages gather before a summary is written. 0 is never.",
                validators=[django.core.validators.MaxValueValidator(1000)],
                verbose_name="summarize after",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="summarizer",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="summarized",
                to="agents.agent",
            ),
        ),
        migrations.RunSQL([DEFINITION], [FORMER.replace("CREATE", "CREATE OR REPLACE", 1)]),
        follow_renames("agents_agent", "summarizer_id", "agent"),
        follow_renames("state_namespace", "state_namespace_id", "namespace"),
    ]
