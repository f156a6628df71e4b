"""The form of a schedule, on which the usual rhythms need no cron."""

import calendar
import re
from datetime import time
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from core.accounts.profile import time_zones
from core.console import RowForm
from core.console.forms import JsonField
from core.jobs.schedules.subjects import subject_kinds

RHYTHMS = {
    "daily": ("Every day", "{minute} {hour} * * *"),
    "weekdays": ("Monday to Friday", "{minute} {hour} * * 1-5"),
    "weekly": ("Every week", "{minute} {hour} * * {weekday}"),
    "monthly": ("On the first of every month", "{minute} {hour} 1 * *"),
    "hourly": ("Every hour", "0 * * * *"),
}
_PARTS = {
    "minute": "(?P<minute>[1-5]?[0-9])",
    "hour": "(?P<hour>1?[0-9]|2[0-3])",
    "weekday": "(?P<weekday>[0-6])",
}
NIGHT = time(2)


def rhythm_of(cron: str) -> dict[str, Any]:
    """The form's values that give exactly this cron."""
    for rhythm, (_, pattern) in RHYTHMS.items():
        if match := re.fullmatch(pattern.replace("*", r"\*").format(**_PARTS), cron):
            parts = match.groupdict()
            at = time(int(parts["hour"]), int(parts["minute"])) if parts else NIGHT
            return {"rhythm": rhythm, "at": at, "weekday": parts.get("weekday", "1")}
    return {"rhythm": "cron"}


def _choice(label: str, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, widget=UnfoldAdminSelectWidget, **options
    )


class ClockWidget(UnfoldAdminTextInputWidget):
    input_type = "time"

    def format_value(self, value: Any) -> str | None:
        return f"{value:%H:%M}" if isinstance(value, time) else super().format_value(value)


class TimingForm(forms.Form):
    """Its `cron` is the one that the chosen rhythm stands for."""

    rhythm = _choice(
        "Repeat",
        [*((name, label) for name, (label, _) in RHYTHMS.items()), ("cron", "Custom (cron)")],
        initial="daily",
    )
    weekday = _choice(
        "On",
        [(str((index + 1) % 7), name) for index, name in enumerate(calendar.day_name)],
        required=False,
    )
    at = forms.TimeField(required=False, initial=NIGHT, widget=ClockWidget)
    cron = forms.CharField(
        required=False,
        widget=UnfoldAdminTextInputWidget({"placeholder": "*/30 9-17 * * 1-5"}),
        help_text="Minute, hour, day of month, month and day of week.",
    )
    timezone = _choice(
        "Time zone", lambda: [(zone, zone.replace("_", " ")) for zone in time_zones().values()]
    )

    def clean(self) -> dict[str, Any]:
        chosen = self.cleaned_data
        if rhythm := RHYTHMS.get(chosen.get("rhythm", "")):
            if not (at := chosen.get("at")) and "{hour}" in rhythm[1]:
                raise forms.ValidationError({"at": "Choose a time of day."})
            at, weekday = at or NIGHT, chosen.get("weekday") or "1"
            chosen["cron"] = rhythm[1].format(minute=at.minute, hour=at.hour, weekday=weekday)
        return chosen


class ScheduleForm(TimingForm, RowForm):
    subject = _choice("Run", [])
    input = JsonField()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        schedule, kinds = self.instance, subject_kinds()
        subject: Any = self.fields["subject"]
        subject.choices = [("", "Choose one"), *self._subjects().items()]
        self.fields["input"].help_text = " ".join(kind.input_help for kind in kinds.values())
        kind = kinds.get(self.data.get("subject", "").partition(":")[0])
        if kind and kind.takes_text:
            self.fields["input"] = forms.CharField(
                required=False, widget=JsonField.widget, help_text=self.fields["input"].help_text
            )
        self.fields["input"].widget.attrs["rows"] = 2
        if schedule.pk:
            self.initial.update(rhythm_of(schedule.cron))
            self.initial["subject"] = f"{schedule.subject_kind}:{schedule.subject_id}"
        else:
            self.initial["timezone"] = self.caller.profile.timezone or "UTC"

    @property
    def aliases(self) -> dict[str, str]:  # type: ignore[override]
        return dict.fromkeys(subject_kinds(), "subject")

    def _subjects(self) -> dict[str, str]:
        offered = {
            f"{name}:{id}": f"The {name} {title}"
            for name, kind in subject_kinds().items()
            for id, title in kind.subjects_for(self.caller).values_list("pk", "name")
        }
        if (stored := self.instance).pk:  # even if this person could not have chosen it
            title = f"The {stored.subject_kind} {stored.subject_name}"
            offered.setdefault(f"{stored.subject_kind}:{stored.subject_id}", title)
        return offered

    def clean_subject(self) -> str:
        kind, _, id = self.cleaned_data["subject"].partition(":")
        self.instance.subject_kind, self.instance.subject_id = kind, int(id)
        return self.cleaned_data["subject"]
