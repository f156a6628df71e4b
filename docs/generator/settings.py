"""The page of settings, from their declarations."""

from collections.abc import Iterator

from agentconsole import variables
from agentconsole.variables import Variable
from docs.generator.markdown import code, table

INTRODUCTION = """\
Everything that people edit is in the database. The rest comes from the environment, and a
malformed value stops the start. Add `_FILE` to a name to read its value from a file, as in
`AGENTCONSOLE_MASTER_KEY_FILE`."""

OTHERS = """\
Also read, with no `_FILE` form, are [OpenTelemetry's variables](../monitoring.md#the-standard-variables), which
never stop the start, [Hugging Face's](../knowledge.md#the-embedding-model) and
[`SSL_CERT_FILE`](../tools.md#outbound-requests)."""  # noqa: E501


def declared() -> list[Variable]:
    return [each for each in vars(variables).values() if isinstance(each, Variable)]


def page() -> Iterator[str]:
    yield "# Settings"
    yield INTRODUCTION
    yield table(["Variable", "Default", ""], map(_row, declared()))
    yield OTHERS


def _row(variable: Variable) -> list[str]:
    name = code(variable.name)
    return [
        f"[{name}](../../{variable.guide})" if variable.guide else name,
        code(variable.default) if variable.default else variable.unset or "None",
        variable.meaning + ("" if variable.has_file_form else " It has no `_FILE` form."),
    ]
