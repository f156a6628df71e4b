"""What `afterWrite` points at."""

from typing import Any

from core.errors import AppError
from knowledge.catalog.models import RecordWrite
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.rejections import Problem, Rejected

PATH = "/afterWrite"


class WriteNotSeen(AppError):
    """The write is safe, and the same query may be sent again."""

    status = 504
    code = "after_write_timeout"
    retryable = True

    def as_answer(self) -> dict[str, Any]:
        problem = Problem(self.code, PATH, self.message)
        return {"status": "timeout", "errors": [problem.as_json()], "retryable": True}


def may_wait(arguments: Any) -> bool:
    """Of an operation's arguments, before they are checked."""
    match arguments:
        case {"query": {"mode": "retrieve", "afterWrite": str()}}:
            return True
    return False


def write_behind(plan: Plan) -> RecordWrite | None:
    """A write commits with its watermark, so a statement that starts after this sees its rows."""
    if plan.after_write is None:
        return None
    writes = RecordWrite.objects.filter(source_id=plan.source.id, watermark=plan.after_write)
    if write := writes.only("dataset", "last_row").first():
        return write
    message = "No write to this source has that watermark. Pass one that put_records gave."
    raise Rejected(Problem("unknown_watermark", PATH, message))
