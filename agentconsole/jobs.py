"""Where workers look for this app's kinds of job."""

from agentconsole.privacy.erasing import erase_person

__all__ = ["erase_person"]
