from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "warn", "FAIL", "skip"]
    subject: str
    seen: str
    mend: str = ""

    def __str__(self) -> str:
        heading = f"{self.verdict:<5} {self.subject:<11} "
        said = f"{self.seen}\nTo mend: {self.mend}" if self.mend else self.seen
        return heading + said.replace("\n", "\n" + " " * len(heading))
