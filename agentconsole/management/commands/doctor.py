from typing import Any

from django.core.management.base import CommandError

from agentconsole.doctor.examining import examine
from agentconsole.home import Home
from agentconsole.operating.command import OperatingCommand
from agentconsole.operating.embedded import require_installation


class Command(OperatingCommand):
    help = "Check the services, migrations, keys, workers and disk, and say how to mend each."

    def handle(self, *args: Any, **options: Any) -> None:
        require_installation(home := Home.from_environment())
        failed = []
        for finding in examine(home):
            self.stdout.write(str(finding))
            if finding.verdict == "FAIL":
                failed.append(finding.subject)
        if failed:
            raise CommandError(f"These need mending: {', '.join(failed)}.")
