from pathlib import Path

import environ
import pytest
import redis

from agentconsole.home import Home

PATHS = ["/srv/Console", "/srv/my files/console", "/srv/ü?#%+,@", "/srv/" + "long/" * 40]


def test_reading_a_home_creates_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("AGENTCONSOLE_HOME", str(tmp_path / "home"))
    home = Home.from_environment()
    assert home.master_key_file == tmp_path / "home/master.key"
    assert home.database_url and home.redis_url
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("typed", ["~/data", "data", "./data/", "other/../data"])
def test_every_spelling_of_a_folder_is_the_same_home(monkeypatch, tmp_path, typed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AGENTCONSOLE_HOME", typed)
    assert Home.from_environment() == Home(tmp_path / "data")


@pytest.mark.parametrize(
    ("user_id", "expected"),
    [(0, "/var/lib/agentconsole"), (1000, "/people/me/.local/share/agentconsole")],
)
def test_the_default_home_is_one_that_postgresql_can_reach(monkeypatch, user_id, expected):
    monkeypatch.setenv("AGENTCONSOLE_HOME", "")
    monkeypatch.setenv("HOME", "/people/me")
    monkeypatch.setattr("os.geteuid", lambda: user_id)
    assert Home.from_environment().path == Path(expected)


@pytest.mark.parametrize("path", PATHS)
def test_the_urls_lead_to_sockets_with_short_paths(path):
    home = Home(Path(path))
    database = environ.Env.db_url_config(home.database_url)
    assert (database["HOST"], database["NAME"]) == (str(home.sockets_folder), "agentconsole")
    assert redis.from_url(home.redis_url).get_connection_kwargs()["path"] == str(home.redis_socket)
    assert len(bytes(home.sockets_folder / ".s.PGSQL.5432")) <= 103


def test_no_two_homes_share_sockets():
    assert len({Home(Path(path)).sockets_folder for path in PATHS}) == len(PATHS)
