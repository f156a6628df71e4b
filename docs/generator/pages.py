from pathlib import Path

from docs.generator import commands, routes, settings, shapes
from docs.generator.schema import Schema

FOLDER = Path(__file__).parents[1] / "reference/generated"
COMMAND = ".venv/bin/python -m docs.generator"


def pages(schema: Schema) -> dict[str, str]:
    """The text of each file, by its name."""
    paragraphs = {
        "routes.md": routes.page(schema),
        "shapes.md": shapes.page(schema),
        "commands.md": commands.page(),
        "settings.md": settings.page(),
    }
    warning = f"<!-- Written from the code by `{COMMAND}`. Do not edit. -->"
    return {name: "\n\n".join([warning, *each]) + "\n" for name, each in paragraphs.items()}
