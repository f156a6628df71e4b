"""Holds an embedding spec's `name@version` to one meaning."""

from core.errors import Invalid
from knowledge.catalog.definition import SourceSpec
from knowledge.catalog.listeners import on_catalog_saved
from knowledge.catalog.retrieval.texts import texts_of


@on_catalog_saved
def require_higher_versions(before: SourceSpec, after: SourceSpec) -> None:
    """A field or a dataset that is only renamed is still the same."""
    earlier = {texts.spec.name: texts for texts in texts_of(before)}
    for at, dataset in enumerate(after.catalog.datasets):
        for n, spec in enumerate(dataset.embeddings):
            if not (was := earlier.get(spec.name)):
                continue
            names = [(name, dataset.field(name)) for name in spec.fields]
            known = was.table.dataset
            fields = tuple(f.was if f and not known.field(name) else name for name, f in names)
            is_same = fields == was.spec.fields and known.name in (dataset.name, dataset.was)
            if spec.version < (least := was.spec.version + (not is_same)):
                cause = "is already saved" if is_same else "was made of other fields"
                raise Invalid(
                    f"{was.label} {cause}. Give this one version {least} or higher.",
                    field=f"datasets[{at}].embeddings[{n}].version",
                )
