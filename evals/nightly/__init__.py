"""A suite on a schedule: it watches what callers get, and tells people when that gets worse."""
