"""Work that starts by the clock. docs/reference/schedules.md has the rules."""
