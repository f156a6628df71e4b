"""What the routes of sources take and give."""

from typing import Any

from rest_framework import serializers

from core.accounts.models import Organization, User
from core.api.serializers import Reference, RowSerializer, StrictSerializer
from knowledge.catalog.definition.catalog import MAX_DATASETS
from knowledge.catalog.models import Grant, Source, SourceVersion
from knowledge.catalog.uploads.converting import MARKS
from knowledge.catalog.uploads.dates import DAY_FIRST, MONTH_FIRST


class SourceRow(RowSerializer[Source]):
    owner = serializers.CharField(source="owner.username")
    organization = serializers.CharField(source="organization.name", allow_null=True)
    description = serializers.CharField(source="definition.description", default="")
    editable = serializers.BooleanField()

    class Meta:
        model = Source
        fields = [
            *("id", "name", "description", "owner", "organization", "version", "editable"),
            "created_at",
        ]


class WholeSource(SourceRow):
    """Only its editors are shown the catalog. It can be sent back as it is."""

    address = serializers.CharField(required=False, help_text="Of its outside database.")
    timezone = serializers.CharField(source="catalog.timezone", required=False)
    week_start = serializers.CharField(source="catalog.week_start", required=False)
    datasets = serializers.ListField(
        child=serializers.DictField(), source="definition.datasets", default=list
    )

    class Meta(SourceRow.Meta):
        fields = [*SourceRow.Meta.fields, "address", "timezone", "week_start", "datasets"]


class SourceSharing(StrictSerializer):
    owner = Reference(User, "username", required=False)
    organization = Reference(Organization, required=False, allow_null=True)


class SourceVersionRow(RowSerializer[SourceVersion]):
    catalog = serializers.DictField(source="definition")

    class Meta:
        model = SourceVersion
        fields = ["number", "author", "created_at", "catalog"]


class SourceGrant(RowSerializer[Grant]):
    user = serializers.CharField(source="user.username")

    class Meta:
        model = Grant
        fields = [
            *("id", "user", "capabilities", "partitions", "max_queries", "max_rows"),
            *("expires_at", "created_at"),
        ]


class SourceConnection(StrictSerializer):
    url = serializers.CharField(
        max_length=8192, help_text="postgresql://user:password@host:5432/database"
    )


class SourceColumn(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()


class SourceTable(serializers.Serializer[Any]):
    name = serializers.CharField(source="label")
    comment = serializers.CharField()
    columns = SourceColumn(many=True)


class SourceDataset(serializers.Serializer[Any]):
    name = serializers.CharField()
    rows = serializers.IntegerField(allow_null=True, help_text="Null for an outside table.")


class SourceDrafting(StrictSerializer):
    """A multipart `file`, or `tables`."""

    file = serializers.FileField(required=False)
    tables = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False), required=False, max_length=MAX_DATASETS
    )


class RowsUpload(StrictSerializer):
    file = serializers.FileField(help_text="CSV, Excel or Parquet.")
    replace = serializers.BooleanField(default=False, help_text="Otherwise the rows are added.")
    sheet = serializers.CharField(default="", trim_whitespace=False)
    date_order = serializers.ChoiceField([DAY_FIRST, MONTH_FIRST], required=False)
    decimal_mark = serializers.ChoiceField(list(MARKS), required=False)
    timezone = serializers.CharField(default="", help_text="Of times that have no offset.")


class RowsColumn(serializers.Serializer[Any]):
    heading = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    kind = serializers.CharField(allow_null=True)


class RowsProblem(serializers.Serializer[Any]):
    row = serializers.IntegerField(allow_null=True)
    column = serializers.CharField(allow_null=True)
    value = serializers.CharField(allow_null=True)
    message = serializers.CharField()


class RowsLoaded(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
    sheet = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField())


class RowsPreview(RowsLoaded):
    sheets = serializers.ListField(child=serializers.CharField())
    columns = RowsColumn(many=True)
    sample = serializers.ListField(child=serializers.DictField())
    problems = RowsProblem(many=True, help_text="The first hundred.")
    problem_count = serializers.IntegerField()
