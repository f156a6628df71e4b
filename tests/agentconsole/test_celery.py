"""A worker starts without the console's pages, and must lack nothing for it."""

import json
import os
import subprocess
import sys

SDKS = {"openai", "anthropic", "mcp", "opentelemetry.sdk", "botocore"}
FOR_PAGES = {"core.console", "unfold.admin", "rest_framework.serializers", "lxml", "rapidfuzz"}


def python(*arguments, folder):
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "agentconsole.settings"}
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment)


def test_it_loads_neither_pages_nor_sdks_and_pages_register_nothing_that_it_needs(pytestconfig):
    worker = json.loads(python("-m", "tests.support.worker_imports", folder=pytestconfig.rootpath))
    assert not (SDKS | FOR_PAGES) & set(worker["modules"])
    parts_of_pages = {"core.console.sections._SECTIONS", "core.console.sections._BUTTONS"}
    assert set(worker["filled_by_pages"]) <= parts_of_pages


def test_it_can_link_to_a_page(pytestconfig):
    code = """from agentconsole.celery import app
from django.urls import reverse
app.loader.import_default_modules()
print(reverse("admin:jobs_job_changelist"))"""
    assert python("-c", code, folder=pytestconfig.rootpath) == b"/admin/jobs/job/\n"
