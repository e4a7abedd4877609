"""Copies of the bundled missions."""

import stat
from pathlib import Path

import pytest

import teamsmith
from teamsmith.dsl.readers import finding, imports


@pytest.fixture
def depot(tmp_path, monkeypatch):
    """A read-only installation with one mission."""
    files = {
        "catalog/base.mission": b"",
        "catalog/cart.mission": b'import "base.mission"\n',
        "catalog/unused.mission": b"",
        "depot/depot.mission": b'import "../catalog/cart.mission"  # kept\nimport "hall.mission"\n',
        "depot/hall.mission": b'import "catalog/base.mission"\n',
        "depot/night.mission": b'import "depot.mission"\n',
        "depot/maps/floor.pgm": b"P5\r\n\0\xff",
        "depot/__pycache__/algorithms.pyc": b"",
        "depot/depot.study": b"",
        "depot/depot.study-wal": b"",
    }
    for name, content in files.items():
        path = tmp_path / "installed" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o444)
    for module in (finding, imports):
        monkeypatch.setattr(module, "bundled_folder", lambda: tmp_path / "installed")


def files_in(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", finding.bundled_missions())
def test_a_copy_checks_by_itself_and_has_the_same_designs(name, cli, monkeypatch):
    count = teamsmith.load(name).design_count
    assert cli("new", "my copy", "--from", name).code == 0
    monkeypatch.setattr(imports, "bundled_folder", lambda: Path("nowhere"))
    assert cli("check", "my copy").code == 0
    copy = teamsmith.load("my copy")
    assert (copy.name, copy.design_count) == ("my_copy", count)


def test_a_copy_is_writable_and_holds_only_what_the_mission_needs(depot):
    assert teamsmith.new("mine", "depot") == Path("mine/mine.mission")
    assert files_in("mine") == {
        "catalog/base.mission": b"",
        "catalog/cart.mission": b'import "base.mission"\n',
        "mine.mission": b'import "catalog/cart.mission"  # kept\nimport "hall.mission"\n',
        "hall.mission": b'import "catalog/base.mission"\n',
        "night.mission": b'import "mine.mission"\n',
        "maps/floor.pgm": b"P5\r\n\0\xff",
    }
    assert all(file.stat().st_mode & stat.S_IWUSR for file in Path("mine").rglob("*"))


@pytest.mark.parametrize("folder", ["hall", "Hall"])
def test_a_file_with_the_folders_name_makes_way(depot, folder):
    assert teamsmith.new(folder, "depot").read_text().endswith('import "depot_hall.mission"\n')
    assert files_in(folder)["depot_hall.mission"] == b'import "catalog/base.mission"\n'


@pytest.mark.parametrize("taken", ["mine.mission", "night.mission", "catalog", "catalog/base.mission"])
def test_nothing_is_written_if_anything_is_in_the_way(depot, taken):
    Path("mine", taken).parent.mkdir(parents=True)
    Path("mine", taken).write_text("mine")
    with pytest.raises(teamsmith.InputError, match="already exists"):
        teamsmith.new("mine", "depot")
    assert files_in("mine") == {taken: b"mine"}


def test_an_unknown_name_gets_a_suggestion(cli):
    result = cli("new", "mine", "--from", "helthcare")
    assert result.code == 2 and "Did you mean 'healthcare'?" in result.err
    assert not Path("mine").exists()
