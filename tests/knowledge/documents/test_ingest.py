import os
import subprocess
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from bench.product import AGENTCONSOLE
from knowledge.management import syncing
from knowledge.models import Document


@pytest.fixture
def tree(tmp_path):
    for name in ("a.txt", "uk/b.md", ".git/config", "uk/~$b.docx", "Thumbs.db"):
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(f"# Leave\n\nThe text of {name}.")
    return tmp_path / "tree"


@pytest.fixture
def ingest(library, tree, monkeypatch):
    monkeypatch.setattr(syncing, "time", SimpleNamespace(sleep=lambda _: library.run_jobs()))

    def run(*words, errors=None):
        said = StringIO()
        call_command("ingest", tree, *words, stdout=said, stderr=errors)
        return said.getvalue().strip()

    return run


def places():
    return sorted(Document.objects.filter(deleted_at=None).values_list("scope", "source"))


def test_a_dry_run_needs_no_database_and_no_master_key(tree, tmp_path):
    environment = {**os.environ, "AGENTCONSOLE_HOME": str(tmp_path / "nowhere")}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    command = [AGENTCONSOLE, "ingest", tree / "uk/b.md", "--dry-run"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "b.md, chunk 1 of 1" in done.stdout and "The text of uk/b.md." in done.stdout
    assert not (tmp_path / "nowhere").exists()


def test_a_tree_is_synced_and_deletes_only_when_asked(ingest, library, tree):
    library.add("beside.txt", "Leave.", "/hr2")
    assert ingest("--scope", "/hr") == "2 indexed, 0 unchanged, 0 deleted."
    assert places() == [("/hr", "a.txt"), ("/hr/uk", "b.md"), ("/hr2", "beside.txt")]
    (tree / "a.txt").unlink()
    assert ingest("--scope", "/hr") == "0 indexed, 1 unchanged, 0 deleted."
    (tree / "uk/b.md").write_text("Changed.")
    assert ingest("--scope", "/hr", "--delete") == "1 indexed, 0 unchanged, 1 deleted."
    (tree / "uk/b.md").unlink()
    with pytest.raises(CommandError, match="no files"):
        ingest("--scope", "/hr", "--delete")
    assert places() == [("/hr/uk", "b.md"), ("/hr2", "beside.txt")]


def test_each_failure_is_named_and_the_rest_is_indexed(ingest, admin, author, tree):
    (tree / "blank.txt").touch()
    admin.api("PUT", "/folders", {"path": "/uk", "readers": []})
    errors = StringIO()
    with pytest.raises(CommandError, match="2 failed"):
        ingest("--scope", "/", "--as", "author", errors=errors)
    assert "blank.txt: " in errors.getvalue() and "/uk is closed" in errors.getvalue()
    assert admin.listed("/documents?status=ready", "source") == ["a.txt"]


def test_bad_arguments_are_refused_before_anything_is_stored(ingest, member):
    for said, words in {
        "--scope": [],
        "nobody": ["--scope", "/a", "--as", "nobody"],
        "Only an author": ["--scope", "/a", "--as", "member"],
        "chunking.size": ["--scope", "/a", "--chunking", '{"size": 1}'],
        "takes JSON": ["--dry-run", "--chunking", "size=1"],
        "--delete": ["--dry-run", "--delete"],
    }.items():
        with pytest.raises(CommandError, match=said):
            ingest(*words)
    assert places() == []
