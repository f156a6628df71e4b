"""Draws a chart as HTML and SVG. It needs no script, and its figures are always in a table too."""

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from knowledge.catalog.charts.plotting import Plot
from knowledge.catalog.charts.spec import Presentation, misfits
from knowledge.catalog.charts.wording import in_full
from knowledge.catalog.definition.fields import NUMERIC
from knowledge.catalog.derived.viewing import View
from providers.messages import Json


def draw(name: str, presentation: Json, view: View) -> SafeString:
    return render_to_string("charts/chart.html", {"name": name, **layout(presentation, view)})


def layout(presentation: Json, view: View) -> Json:
    chart, notes = Presentation(**presentation), []
    if misfits(chart, view.fields, view.rows):  # recomputed rows may differ from those checked
        chart, notes = Presentation("table"), ["These rows do not fit the chart, so it is a table."]
    if view.has_more:
        notes.append(f"The query kept only its first {len(view.rows):,} rows.")
    drawn: Json = {"shape": chart.type if view.rows else "empty"}
    if view.rows and chart.x:
        drawn = Plot(chart, view).laid_out()
    return drawn | {"notes": notes + drawn.get("notes", []), **_table(chart, view)}


def _table(chart: Presentation, view: View) -> Json:
    columns = {field.name: field for field in view.fields}
    names = [name for name in (chart.x, chart.series, *chart.y, *chart.columns) if name]
    fields = [columns[name] for name in names or columns]
    styles = dict.fromkeys(chart.y, chart.format)
    return {
        "headings": [(field.name, field.kind in NUMERIC) for field in fields],
        "rows": [
            [
                {
                    "name": field.name,
                    "text": in_full(
                        field, row[field.name], view.timezone, styles.get(field.name, "")
                    ),
                    "is_number": field.kind in NUMERIC,
                }
                for field in fields
            ]
            for row in view.rows
        ],
    }
