"""The product's Celery application, which also knows the tests' kinds of job."""

from agentconsole.celery import app

app.conf.imports = ["tests.support.job_kinds"]
