import pytest

from knowledge.chunking import ChunkingPolicy, Window
from knowledge.readers import Unreadable, prepare


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / "original"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return prepare(path, name, ChunkingPolicy(), Window(256), **options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(name, content):
        with pytest.raises(Unreadable) as raised:
            read(name, content)
        return raised.value

    return refusal
