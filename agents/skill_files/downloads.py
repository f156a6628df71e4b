from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agents.models import Skill
from agents.skill_files.bundles import zipped
from agents.skill_files.markdown import FILE_NAME, SkillFile


def markdown_response(skill: Skill) -> HttpResponse:
    return _download(FILE_NAME, "text/markdown; charset=utf-8", SkillFile.of(skill).as_bytes())


def zip_response(skills: Iterable[SkillFile]) -> HttpResponse:
    return _download("skills.zip", "application/zip", zipped(skills))


def _download(name: str, content_type: str, data: bytes) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(data, content_type=content_type, headers=headers)
