"""Finds the SKILL.md files in a folder, a zip or one file. No other file is ever read."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO, FileIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo, is_zipfile

from agents.skill_files.markdown import FILE_NAME, SkillFile, is_skill_file, parse_skill
from core.errors import AppError, Invalid, TooLarge
from knowledge.readers.source import blaming_the_file, locked

MAX_SKILLS = 500
MAX_FILE_BYTES = 1 << 20
MAX_BUNDLE_BYTES = 16 << 20
MAX_OTHER_KEYS_BYTES = 1 << 20  # of all front matter together, as JSON: aliases multiply in each
TOO_MUCH = f"Move at most {MAX_SKILLS} skills, and {MAX_BUNDLE_BYTES >> 20} MiB of them, at a time."

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True, slots=True)
class Bundle:
    skills: dict[PurePosixPath, SkillFile]
    ignored: list[str] = field(default_factory=list)  # the other files in the skills' folders


def read_folder(folder: Path) -> Bundle:
    files: dict[PurePosixPath, Opener] = {
        PurePosixPath(folder.resolve().name, path.relative_to(folder)): partial(FileIO, path)
        for path in folder.rglob("*")
        if path.is_file()
    }
    return _read_tree(files)


def read_file(name: str, file: IO[bytes]) -> Bundle:
    """A zip, or one skill's Markdown."""
    path = PurePosixPath(name)
    if path.suffix.lower() != ".zip" and not is_zipfile(file):
        file.seek(0)
        return Bundle(_parse({path: lambda: file}))
    with blaming_the_file("zip"):
        archive = ZipFile(file)
    members = [member for member in archive.infolist() if not member.is_dir()]
    return _read_tree(
        {
            PurePosixPath(path.stem if "/" not in inner else "", inner): partial(
                _unpack, archive, member
            )
            for member in members
            if (inner := member.filename.replace("\\", "/"))
        }
    )


def zipped(skills: Iterable[SkillFile]) -> bytes:
    target, size = BytesIO(), 0
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for count, skill in enumerate(skills, start=1):
            size += len(data := skill.as_bytes())
            if count > MAX_SKILLS or size > MAX_BUNDLE_BYTES:
                raise TooLarge(TOO_MUCH)
            archive.writestr(f"{skill.name}/{FILE_NAME}", data)
    return target.getvalue()


@contextmanager
def naming(path: PurePosixPath) -> Iterator[None]:
    try:
        yield
    except AppError as error:
        raise type(error)(f"{path}: {error.message}", code=error.code) from error


def _unpack(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise locked()
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others unpack without bound
        raise Invalid("The zip must use ordinary (deflate) compression.")
    with blaming_the_file("zip"), archive.open(member) as file:
        return BytesIO(file.read(MAX_FILE_BYTES + 1))


def _read_tree(files: Mapping[PurePosixPath, Opener]) -> Bundle:
    paths = sorted(path for path in files if not _is_clutter(path))
    wanted = {path: files[path] for path in paths if is_skill_file(path)}
    if not wanted:
        raise Invalid(f"There is no {FILE_NAME} in it.")
    if len(wanted) > MAX_SKILLS:
        raise TooLarge(TOO_MUCH)
    folders = tuple(f"{path.parent}/" for path in wanted)
    others = [str(path) for path in paths if path not in wanted]
    return Bundle(_parse(wanted), [other for other in others if other.startswith(folders)])


def _is_clutter(path: PurePosixPath) -> bool:
    return path.name.startswith(".") or not {"__MACOSX", ".git"}.isdisjoint(path.parts)


def _parse(files: Mapping[PurePosixPath, Opener]) -> dict[PurePosixPath, SkillFile]:
    skills, size, keys_size = {}, 0, 0
    for path, open_file in files.items():
        with naming(path), open_file() as file:
            size += len(data := file.read(MAX_FILE_BYTES + 1))
            if len(data) > MAX_FILE_BYTES:
                raise TooLarge(f"A {FILE_NAME} may be at most {MAX_FILE_BYTES >> 20} MiB.")
            if size > MAX_BUNDLE_BYTES:
                raise TooLarge(TOO_MUCH)
            skills[path] = skill = parse_skill(path, data)
            keys_size += len(json.dumps(skill.front_matter, ensure_ascii=False))
            if keys_size > MAX_OTHER_KEYS_BYTES:
                limit = f"{MAX_OTHER_KEYS_BYTES >> 20} MiB"
                raise TooLarge(f"The other keys of these skills' front matter may total {limit}.")
    return skills
