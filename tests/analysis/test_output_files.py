"""A command replaces only what it wrote itself and no one has changed."""

import json
import os
from pathlib import Path

import pytest

from clinical_analysis.output.files import OutputFile, OutputFolder
from clinical_evals import InputError

NAMES = ["out.csv", "out.html"]


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def write(path, text, command="export"):
    with OutputFile(path, command).writing() as draft:
        draft.write_text(text)


def fill(folder, files, command="report --bundle"):
    with OutputFolder(folder, command).writing() as drafts:
        for name, text in files.items():
            (drafts / name).parent.mkdir(exist_ok=True)
            (drafts / name).write_text(text)


def contents(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


@pytest.mark.parametrize("name", NAMES)
def test_a_command_replaces_its_own_file_and_leaves_nothing_beside_it(work, name):
    write(work / name, "first")
    (work / name).chmod(0o600)
    write(work / name, "second")

    assert (work / name).read_text().startswith("second")
    assert (work / name).stat().st_mode & 0o777 == 0o600
    assert [file.name for file in work.iterdir()] == [name]


def test_a_table_holds_only_what_was_written(work):
    write(work / "new" / "out.csv", "a,b")

    assert contents(work) == {"new/out.csv": "a,b"}


def test_pages_and_folders_are_known_on_another_machine(work, monkeypatch):
    write(work / "out.html", "first")
    fill(work, {"a.csv": "first"})
    monkeypatch.setenv("XDG_STATE_HOME", str(work.parent / "elsewhere"))
    moved = work.rename(work.parent / "moved")

    write(moved / "out.html", "second")
    fill(moved, {"a.csv": "second"})

    assert {text[:6] for text in contents(moved).values()} == {"second"}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("origin", ["the user", "another command", "an edit"])
def test_any_other_file_is_refused_before_the_work_begins(work, name, origin):
    if origin == "the user":
        (work / name).write_text("first")
    else:
        write(work / name, "first", "preview" if origin == "another command" else "export")
    if origin == "an edit":
        (work / name).write_text((work / name).read_text().replace("first", "First"))
    before = contents(work)

    with pytest.raises(InputError, match=name):
        OutputFile(work / name, "export")
    assert contents(work) == before


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_saved_during_the_work_is_kept(work, name):
    with pytest.raises(InputError), OutputFile(work / name, "export").writing() as draft:
        draft.write_text("ours")
        (work / name).write_text("theirs")

    assert contents(work) == {name: "theirs"}


def test_a_failure_leaves_the_earlier_output_whole(work):
    write(work / "out.csv", "first")

    with pytest.raises(KeyError), OutputFile(work / "out.csv", "export").writing() as draft:
        draft.write_text("half")
        raise KeyError

    assert contents(work) == {"out.csv": "first"}


def test_empty_files_links_and_devices_are_written_as_a_shell_would(work):
    (work / "empty.csv").touch()
    (work / "link.csv").symlink_to("empty.csv")

    write(work / "link.csv", "first")
    write(os.devnull, "first")

    assert (work / "empty.csv").read_text() == "first"
    assert Path(os.devnull).is_char_device()


@pytest.mark.parametrize("name", ["file/out.csv", "folder.csv", "out.eval"])
def test_a_place_that_cannot_be_written_is_refused_at_once(work, name):
    (work / "file").write_text("")
    (work / "folder.csv").mkdir()

    with pytest.raises(InputError, match=name):
        OutputFile(work / name, "export")


def test_a_rewritten_folder_keeps_nothing_stale_and_all_of_the_users(work):
    fill(work, {"methods.txt": "first", "prompts/1.txt": "a", "prompts/2.txt": "b"})
    (work / "prompts" / "copy.txt").write_text("b")

    fill(work, {"methods.txt": "second", "prompts/1.txt": "a"})

    assert contents(work) == {
        "methods.txt": "second",
        "prompts/1.txt": "a",
        "prompts/copy.txt": "b",
    }


def test_a_folder_with_an_edited_file_is_refused_at_once(work):
    fill(work, {"methods.txt": "first"})
    (work / "methods.txt").write_text("edited")

    with pytest.raises(InputError, match=r"methods\.txt"):
        OutputFolder(work, "report --bundle")


def test_a_file_of_the_users_in_the_way_leaves_the_whole_folder_untouched(work):
    fill(work, {"a.csv": "first", "stale.csv": "first"})
    (work / "methods.txt").write_text("mine")

    with pytest.raises(InputError, match=r"methods\.txt"):
        fill(work, {"a.csv": "second", "methods.txt": "second"})

    assert contents(work) == {"a.csv": "first", "stale.csv": "first", "methods.txt": "mine"}


def test_a_folders_list_deletes_nothing_outside_it(work):
    fill(work / "bundle", {"a.txt": "same"})
    (work / "mine.txt").write_text("same")
    (record,) = (work / "bundle").glob(".*")
    record.write_text(json.dumps({"../mine.txt": json.loads(record.read_text())["a.txt"]}))

    fill(work / "bundle", {"b.txt": "other"})

    assert (work / "mine.txt").exists()
