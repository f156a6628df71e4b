"""What an agent's page offers to paste works when it is pasted."""

import html
import json
import re
import shutil
import subprocess

import pytest
from django.urls import reverse

from agents.models import Agent


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_snippets_run_as_they_are(door, world, author, settings, monkeypatch, capsys):
    settings.PUBLIC_URL = door.url
    agent = Agent.objects.get(name=world.agent(visibility="public"))
    pages = [
        person.browser.get(reverse("admin:agents_agent_change", args=[agent.id])).text
        for person in (world.admin, author)  # its editor's page, and a user's
    ]
    found, same = (re.findall(r'id="snippet-(\w+)">(.*?)</pre>', page, re.S) for page in pages)
    assert found == same
    snippets = {name: html.unescape(text) for name, text in found}
    monkeypatch.setenv("AGENTCONSOLE_TOKEN", author.token)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def pasted(name):
        return json.loads(subprocess.check_output(snippets[name], shell=True))

    assert pasted("curl")["choices"][0]["message"]["content"] == "ok"
    assert pasted("run")["status"] == "running"
    exec(snippets["openai"], {})
    assert capsys.readouterr().out == "ok\n"
    assert json.loads(snippets["mcp"])["mcpServers"]["agentconsole"]["url"] == f"{door.url}/mcp"
