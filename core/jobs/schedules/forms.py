"""The form of a schedule, on which the usual rhythms need no cron."""

import calendar
import re
from datetime import time
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from core.accounts.profile import time_zones
from core.console import RowForm
from core.console.choosing import LongSelect, NameInput, are_many
from core.console.pairs import PairsField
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
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [(zone, zone.replace("_", " ")) for zone in time_zones().values()],
        widget=LongSelect,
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
    input = PairsField()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        schedule, kinds = self.instance, subject_kinds()
        self.is_typed = any(are_many(kind.subjects_for(self.caller)) for kind in kinds.values())
        if self.is_typed:
            hint = f"{' or '.join(kinds)}, a colon, and its name"
            self.fields["subject"] = forms.CharField(label="Run", widget=NameInput(hint))
        else:
            subject: Any = self.fields["subject"]
            subject.choices = [("", "Choose one"), *self._subjects().items()]
        self.fields["input"].help_text = " ".join(kind.input_help for kind in kinds.values())
        kind = kinds.get(self.data.get("subject", "").partition(":")[0])
        if kind and kind.takes_text:
            self.fields["input"] = forms.CharField(
                required=False, widget=PairsField.widget, help_text=self.fields["input"].help_text
            )
        self.fields["input"].widget.attrs["rows"] = 2
        if schedule.pk:
            self.initial.update(rhythm_of(schedule.cron))
            subject_key = schedule.subject_name if self.is_typed else schedule.subject_id
            self.initial["subject"] = f"{schedule.subject_kind}:{subject_key}"
        else:
            self.initial["timezone"] = self.caller.profile.timezone or "UTC"
            if self.is_typed:
                self.initial["subject"] = self._as_typed(self.initial.get("subject", ""))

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
        kind, _, key = self.cleaned_data["subject"].partition(":")
        id = self._id_of(kind, key.strip()) if self.is_typed else int(key)
        self.instance.subject_kind, self.instance.subject_id = kind, id
        return self.cleaned_data["subject"]

    def _as_typed(self, linked: str) -> str:
        """A link names its subject by id."""
        name, _, id = linked.partition(":")
        if (kind := subject_kinds().get(name)) and re.fullmatch(r"[0-9]{1,18}", id):
            found = kind.subjects_for(self.caller).filter(pk=id).first()
            return f"{name}:{found.name}" if found else ""
        return ""

    def _id_of(self, kind: str, name: str) -> int:
        stored, kinds = self.instance, subject_kinds()
        if stored.pk and (kind, name) == (stored.subject_kind, stored.subject_name):
            return stored.subject_id
        if kind not in kinds:
            raise forms.ValidationError(f"Begin with {' or '.join(kinds)}, and a colon.")
        if not (found := kinds[kind].subjects_for(self.caller).filter(name=name).first()):
            raise forms.ValidationError(f"There is no {kind} “{name}” that you may run.")
        return found.pk
