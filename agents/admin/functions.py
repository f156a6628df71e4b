from django.contrib import admin

from agents.models import AllowedFunction
from agents.services import functions
from core.console import RowsAdmin


@admin.register(AllowedFunction)
class AllowedFunctions(RowsAdmin):
    save_row = functions.allow_function
    delete_row = functions.disallow_function
    audit_kind = "database function"
    when_empty = (
        "An agent can hand its output to a PostgreSQL function that takes one jsonb argument. "
        "An admin creates the function in this installation's database, and allows it here."
    )
    when_deleted = "The function stays in the database. Chained actions that name it will fail."

    fields = ["name", "description", "timeout_seconds"]
    list_display = ["name", "description", "timeout_seconds", "added"]
    search_fields = ["name"]
