"""Skills as rows, and as SKILL.md files."""

from io import BytesIO, StringIO
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.models import Skill
from agents.skill_files.markdown import SkillFile, parse_skill
from tests.support.console import submit, words

PATH = PurePosixPath("tone/SKILL.md")
CLEAN = "---\nname: tone\ndescription: 'Use when: writing #1'\n---\n\n# Café\n\n---\nBe naïve.\n"


def zip_of(files):
    target = BytesIO()
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return target.getvalue()


def upload(person, data, name="skills.zip", **fields):
    file = SimpleUploadedFile(name, data)
    return person.browser.post("/api/v1/skill-files", {"file": file, **fields})


def command(*arguments):
    call_command("skill", *map(str, arguments), stdout=(out := StringIO()))
    return out.getvalue()


def test_seeing_a_skill_is_not_editing_it(author, teammate, outsider, member):
    tone = {"name": "tone", "content": "Be kind."}
    member.refused(403, "POST", "/skills", tone)
    assert "content" in author.refused(400, "POST", "/skills", {**tone, "content": " \n"})
    author.refused(400, "POST", "/skills", {**tone, "visibility": "org"})
    author.api("POST", "/skills", tone)
    teammate.refused(404, "GET", "/skills/tone")
    teammate.refused(409, "POST", "/skills", tone)
    author.api("PATCH", "/skills/tone", {"visibility": "org", "organization": "meridian"})
    teammate.api("PUT", "/skills/tone", teammate.api("GET", "/skills/tone"))
    assert (member.listed("/skills"), outsider.listed("/skills")) == (["tone"], [])

    page = f"/admin/agents/skill/{Skill.objects.get().id}/change/"
    submit(author, page, name="tone", content="Be\r\nbrief.", visibility="public")
    assert outsider.api("GET", "/skills/tone")["content"] == "Be\nbrief."
    assert "Be brief." in words(outsider.browser.get(page))
    outsider.refused(403, "PATCH", "/skills/tone", {"content": "Mine."})
    outsider.refused(403, "DELETE", "/skills/tone")
    assert upload(outsider, CLEAN.encode(), "SKILL.md").status_code == 403
    author.api("DELETE", "/skills/tone")
    assert not Skill.objects.exists()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\n" + CLEAN.replace("---\n", "--- \n", 2).replace("'", "")).encode(),
        CLEAN.replace("name: tone\n", "").replace("description", "Description").encode(),
        CLEAN.replace("'Use when: writing #1'", ">\n  Use when:\n  writing #1").encode(),
    ],
)
def test_a_file_as_people_save_it(saved):
    expected = SkillFile("tone", "Use when: writing #1", "# Café\n\n---\nBe naïve.", {})
    assert parse_skill(PATH, saved) == expected


PIECES = ["---", "\n", " ", ": ", "#", "'", '"', "é", "語", "🙂", "null", "1.10", "\t", "- ", "\\"]
prose = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(["tone", "007", "1.10", "true"]), prose, prose, prose)
def test_a_skill_survives_being_written_and_read(name, description, content, licence):
    skill = SkillFile(name, description.strip(), content, {"license": licence})
    assert parse_skill(PATH, skill.as_bytes()) == skill


def test_folders_go_in_and_come_out_unchanged(admin, world, tmp_path):
    source = tmp_path / "in" / "tone"
    (source / "scripts").mkdir(parents=True)
    (source / "SKILL.md").write_text(CLEAN.replace("name:", "license: MIT # ours\nname:"))
    (source / "scripts" / "run.py").write_text("print()")
    said = command("import", source.parent, "--visibility", "public")
    assert "Created: tone" in said and "in/tone/scripts/run.py" in said
    agent = world.agent(skills=[{"name": "tone"}])

    assert "Unchanged" in command("export", source.parent)
    command("export", tmp_path / "out", "tone")
    assert "license: MIT" in (tmp_path / "out/tone/SKILL.md").read_text()
    assert command("import", tmp_path / "out") == "Unchanged: tone\n"
    assert command("import", tmp_path / "out/tone/SKILL.md") == "Unchanged: tone\n"
    for path, name in [("/skill-files", "skills.zip"), ("/skills/tone/file", "SKILL.md")]:
        assert upload(admin, admin.send("GET", path).content, name).json()["unchanged"] == ["tone"]
    assert admin.listed(f"/agents/{agent}/revisions", "number") == [1]

    edited = SimpleUploadedFile("skill.md", f"{CLEAN}More.\n".encode())
    page = submit(admin, "/admin/agents/skill/import/", file=edited, visibility="private")
    assert "Updated: tone" in words(page)
    assert admin.api("GET", "/skills/tone")["visibility"] == "public"
    assert admin.listed(f"/agents/{agent}/revisions", "number") == [2, 1]
    with pytest.raises(CommandError, match="no skill “other”"):
        command("export", tmp_path, "other")


def test_a_bad_upload_names_its_fault_and_changes_nothing(author, member):
    def beside_a_good_one(text):
        return zip_of({"a/SKILL.md": CLEAN, "b/SKILL.md": text})

    for data, status, told in [
        (beside_a_good_one("---\nname: b\ntags: [\n---\nx"), 400, "b/SKILL.md: The front matter"),
        (beside_a_good_one("---\nname: b\nx"), 400, "no closing line"),
        (beside_a_good_one("---\nname: b\n---\n"), 400, "b/SKILL.md: content"),
        (beside_a_good_one("---\nname: ../b\n---\nx"), 400, "b/SKILL.md: name"),
        (beside_a_good_one("Café".encode("cp1252")), 400, "Save it as UTF-8"),
        (beside_a_good_one(CLEAN), 400, "also called"),
        (beside_a_good_one("x" * (20 << 20)), 413, "at most 1 MiB"),
        (zip_of({f"{n}/SKILL.md": "x" for n in range(501)}), 413, "at most 500"),
        (zip_of({"README.md": "x"}), 400, "no SKILL.md"),
        (beside_a_good_one("x")[:-30], 400, "damaged"),
    ]:
        response = upload(author, data)
        assert response.status_code == status and told in response.json()["error"]["message"]
    assert not Skill.objects.exists()

    made_on_a_mac = zip_of({"SKILL.md": "Plain.", "a.py": "", "__MACOSX/._SKILL.md": "\0"})
    assert upload(member, made_on_a_mac).status_code == 403
    imported = upload(author, made_on_a_mac, "plain.zip").json()
    assert (imported["created"], imported["ignored"]) == (["plain"], ["plain/a.py"])
