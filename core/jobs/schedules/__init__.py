"""Work that starts by the clock. docs/schedules.md has the rules."""
