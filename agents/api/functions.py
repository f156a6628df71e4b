from agents.models import AllowedFunction
from agents.services import functions
from core.api.serializers import RowSerializer
from core.api.views import Rows


class AllowedFunctionSerializer(RowSerializer[AllowedFunction]):
    class Meta:
        model = AllowedFunction
        fields = ["id", "name", "description", "timeout_seconds", "created_at"]


class AllowedFunctions(Rows[AllowedFunction]):
    """The PostgreSQL functions that a chained action may call. Admins manage them."""

    queryset = AllowedFunction.objects.all()
    serializer_class = AllowedFunctionSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = functions.allow_function
    delete_row = functions.disallow_function
