from collections.abc import Iterable

from django.http import HttpResponse

from agents.models import Skill
from agents.skill_files.bundles import zipped
from agents.skill_files.markdown import FILE_NAME, SkillFile
from core.downloads import saved_as


def markdown_response(skill: Skill) -> HttpResponse:
    return _download(FILE_NAME, "text/markdown; charset=utf-8", SkillFile.of(skill).as_bytes())


def zip_response(skills: Iterable[SkillFile]) -> HttpResponse:
    return _download("skills.zip", "application/zip", zipped(skills))


def _download(name: str, content_type: str, data: bytes) -> HttpResponse:
    return HttpResponse(data, headers=saved_as(name, content_type))
