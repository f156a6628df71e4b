"""Every setting that comes from the environment. The settings reference is written from this.

The supervisor reads it too, so it imports nothing of Django.
"""

import os
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Variable:
    name: str
    meaning: str
    _: KW_ONLY
    default: str = ""
    unset: str = ""  # what holds without it, in words, where no default value can say so
    guide: str = ""  # the page under docs/ that says more
    has_file_form: bool = True

    def from_environment(self) -> str:
        """For one with no file form. agentconsole.settings.environment reads the others."""
        return os.environ.get(self.name) or self.default


HOME = Variable(
    "AGENTCONSOLE_HOME",
    "The folder for the embedded database, files and the master key.",
    unset="`~/.local/share/agentconsole`; for root, `/var/lib/agentconsole`",
    guide="reference/installation.md#where-things-are-kept",
    has_file_form=False,
)
MASTER_KEY = Variable(
    "AGENTCONSOLE_MASTER_KEY",
    "64 hexadecimal digits. It seals secrets and signs sessions.",
    unset="The home's `master.key`",
    guide="reference/installation.md#the-master-key",
)
URL = Variable(
    "AGENTCONSOLE_URL",
    "The address that people use, such as `https://agents.example.org`.",
    unset="Only `localhost` and loopback addresses are served",
    guide="reference/installation.md#https",
)
HSTS_SECONDS = Variable(
    "AGENTCONSOLE_HSTS_SECONDS",
    "With an `https` address, how long browsers refuse plain HTTP to its host.",
    default=str(365 * 24 * 3600),
    guide="reference/installation.md#https",
)
CORS_ORIGINS = Variable(
    "AGENTCONSOLE_CORS_ORIGINS",
    "Origins whose pages may call the API, with commas between. A wildcard stops the start.",
    guide="guides/call-from-a-program.md#from-your-own-page",
)
TOKEN = Variable(
    "AGENTCONSOLE_TOKEN",
    "Makes the commands `agent`, `eval` and `workflow` work over HTTP, at `AGENTCONSOLE_URL`.",
    guide="guides/keep-in-git.md#4-reach-it-from-ci",
    has_file_form=False,
)

DATABASE_URL = Variable(
    "DATABASE_URL",
    "Your own PostgreSQL, as `postgres://user:password@host/database`.",
    unset="The embedded one",
    guide="guides/scale.md#postgresql",
)
DATABASE_POOL_SIZE = Variable(
    "AGENTCONSOLE_DATABASE_POOL_SIZE",
    "The most connections that one process opens. An open stream holds none.",
    default="10",
)
REDIS_URL = Variable(
    "REDIS_URL",
    "Your own Redis, as `redis://host:6379/0` or, with TLS, `rediss://:password@host:6379/0`.",
    unset="The embedded one",
    guide="guides/scale.md#redis",
)
S3_BUCKET = Variable(
    "AGENTCONSOLE_S3_BUCKET",
    "Keeps files in S3: `name`, or `name/prefix`.",
    unset="The home's `files/`",
    guide="guides/scale.md#s3",
)
S3_ACCESS_KEY = Variable("AGENTCONSOLE_S3_ACCESS_KEY", "A bucket needs it.")
S3_SECRET_KEY = Variable("AGENTCONSOLE_S3_SECRET_KEY", "A bucket needs it too.")
S3_ENDPOINT = Variable(
    "AGENTCONSOLE_S3_ENDPOINT", "Another S3 server, as `https://host:port`.", unset="Amazon's"
)
S3_REGION = Variable("AGENTCONSOLE_S3_REGION", "The bucket's region.", default="us-east-1")
S3_CA_CERTS = Variable(
    "AGENTCONSOLE_S3_CA_CERTS",
    "The path of a PEM file with the authority that signed the endpoint's certificate.",
    unset="The public authorities",
)

STOP_SECONDS = Variable(
    "AGENTCONSOLE_STOP_SECONDS",
    "How long running turns get to finish after SIGTERM.",
    default="25",  # within the 30 that Kubernetes gives
    guide="reference/installation.md#stopping",
    has_file_form=False,
)
APPROVAL_SECONDS = Variable(
    "AGENTCONSOLE_APPROVAL_SECONDS",
    "How long an approval waits before it expires.",
    default=str(3 * 24 * 3600),
    guide="reference/tools.md#deciding",
)
WORKFLOW_RUN_DAYS = Variable(
    "AGENTCONSOLE_WORKFLOW_RUN_DAYS",
    "How long a workflow run is kept after it ends.",
    default="90",
    guide="reference/workflows.md#what-is-kept",
)
STATE_MAX_MB = Variable(
    "AGENTCONSOLE_STATE_MAX_MB",
    "The most that one namespace may hold.",
    default="100",
    guide="reference/memory.md#limits-on-state",
)
REFLECT_AFTER_SECONDS = Variable(
    "AGENTCONSOLE_REFLECT_AFTER_SECONDS",
    "How long a conversation is quiet before memories are drawn from it.",
    default="600",
    guide="reference/memory.md#reflecting",
)
TEXT_ENCODINGS = Variable(
    "AGENTCONSOLE_TEXT_ENCODINGS",
    "What a text file that is not Unicode may be in.",
    default="cp1252,cp1251,cp932,gb18030,cp949",
    guide="reference/knowledge.md#encodings",
)
MODEL_CACHE = Variable(
    "AGENTCONSOLE_MODEL_CACHE",
    "Where the local embedding model is kept.",
    unset="`~/.cache/agentconsole/models`; for root, `/var/cache/agentconsole/models`",
    guide="reference/knowledge.md#the-embedding-model",
)
STDIO_COMMANDS = Variable(
    "AGENTCONSOLE_STDIO_COMMANDS",
    "The commands that stdio tool servers may run, one on each line.",
    guide="reference/tools.md#commands",
)

SMTP_URL = Variable(
    "AGENTCONSOLE_SMTP_URL",
    "The server that mails notices and invitations, as `smtp+tls://user:password@host:587`.",
    guide="guides/set-up-a-team.md#1-set-up-mail",
)
MAIL_FROM = Variable(
    "AGENTCONSOLE_MAIL_FROM", "The address that mail comes from. A mail server needs one."
)
LOG_FORMAT = Variable(
    "AGENTCONSOLE_LOG_FORMAT",
    "Or `json`, for one object on each line.",
    default="text",
    guide="reference/monitoring.md#the-log",
)
LOG_LEVEL = Variable(
    "AGENTCONSOLE_LOG_LEVEL",
    "`info` adds a line for each request and run.",
    unset="`warning`; with JSON, `info`",
    guide="reference/monitoring.md#the-log",
)
DEBUG = Variable(
    "AGENTCONSOLE_DEBUG",
    "Django's debug pages. They show secrets, so never turn it on where others can connect.",
    default="false",
)
