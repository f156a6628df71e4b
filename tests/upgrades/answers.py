"""What a release answered about its rows. A later one answers the same, and may add keys."""

from tests.support.queries import ANCHOR, WEEKLY, aggregate, records

READ = {
    "admin": [
        *("/agents/everything/document", "/agents/coach/document", "/agents/coach/revisions/2"),
        *("/agents/coach/gate", "/suites/basics/cases", "/identity-providers", "/group-mappings"),
        *("/rate-limits", "/sources/ops", "/sources/ops/grants", "/sources/ops/embeddings"),
        *("/record-writes", "/users/author"),
    ],
    "author": [
        *("/memories", "/notices", "/workflows/sum", "/workflow-runs", "/webhooks"),
        *("/schedules/nightly", "/schedules/nightly/firings", "/derived-datasets", "/publications"),
    ],
}
# The chores of a running installation settle a schedule's last firing, and delete what is old.
TENDED = {"/notices", "/workflow-runs", "/schedules/nightly", "/schedules/nightly/firings"}
# These differ each time.
PASSING = {"executionReceipt", "last_used_at"}


def questions(stocked):
    """Each is who asks, a method, a path and a body."""
    reads = [(who, path) for who, paths in READ.items() for path in paths]
    reads += [("admin", f"/eval-runs/{stocked.eval_run}{part}") for part in ("", "/results")]
    reads += [("author", f"/conversations/{stocked.edited}{part}") for part in ("", "/messages")]
    remembered = [f"memory.{name}" for name in ("id", "statement", "limitations", "venue.name")]
    queries = [
        WEEKLY,
        aggregate(dataset="notes"),
        records(*remembered, "memory.evidence", dataset="memory", afterWrite=stocked.watermark),
        records("weekly.week", "weekly.wasted", dataset="weekly"),
    ]
    operations = [("author", "put_records", stocked.write)]
    for who in ("author", "member"):
        operations += [(who, "run_query", {"query": each, "anchor": ANCHOR}) for each in queries]
        operations += [(who, "run_receipt", {"receipt": stocked.receipt})]
        # This says whether the reader is given the rows that were stored.
        operations += [(who, "explain_query", {"query": queries[-1], "anchor": ANCHOR})]
    return [(who, "GET", path, None) for who, path in reads] + [
        (who, "POST", f"/sources/ops/{name}", body) for who, name, body in operations
    ]


def lasting(answer):
    return {key: value for key, value in answer.items() if key not in PASSING}


def as_far_as(now, then):
    """`now`, without the keys that `then` lacks, at any depth."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def assert_same_answers(release, api, but=()):
    """`api` takes a person's name, a method, a path and a body."""
    for (who, method, path, body), then in release.get("answers", []):
        if path not in but:
            now = as_far_as(api(who, method, path, body), then)
            assert now == then, f"{who} {method} {path}\nnow:  {now}\nthen: {then}"
