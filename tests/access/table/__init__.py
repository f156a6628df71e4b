"""Who may use each route. A new route needs a line in one of these modules."""

from tests.access.table import api, console, doors, pages

RULES = [*api.RULES, *doors.RULES, *pages.RULES, *console.RULES]
