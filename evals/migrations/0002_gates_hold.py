"""A gate holds against plain SQL too, which can only go back to what was published before."""

from django.db import migrations

FORWARD = """
CREATE FUNCTION evals_gate_holds() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM evals_gate WHERE agent_id = NEW.id)
        AND NOT EXISTS (
            SELECT FROM agents_publication WHERE agent_id = NEW.id AND revision = NEW.published)
        AND NOT coalesce(
            current_setting('agentconsole.admitted', true) = NEW.id || '@' || NEW.published, false)
    THEN
        RAISE check_violation USING MESSAGE = format(
            'The agent %s has a gate. Publish it in the console or through the API.', NEW.name);
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER gate_holds BEFORE UPDATE ON agents_agent FOR EACH ROW
WHEN (OLD.published IS DISTINCT FROM NEW.published) EXECUTE FUNCTION evals_gate_holds();

CREATE FUNCTION evals_gate_publishes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE agents_agent
    SET published = (SELECT max(number) FROM agents_revision WHERE agent_id = NEW.agent_id)
    WHERE id = NEW.agent_id AND published IS NULL;
    RETURN NEW;
END $$;

CREATE TRIGGER gate_publishes BEFORE INSERT OR UPDATE OF agent_id ON evals_gate FOR EACH ROW
EXECUTE FUNCTION evals_gate_publishes();
"""

BACKWARD = "DROP FUNCTION evals_gate_holds, evals_gate_publishes CASCADE"


class Migration(migrations.Migration):
    dependencies = [("evals", "0001_initial"), ("agents", "0002_revisions_by_trigger")]

    operations = [migrations.RunSQL(FORWARD, BACKWARD)]
