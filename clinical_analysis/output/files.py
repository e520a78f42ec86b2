"""Writing output files and folders without losing anyone's work.

A command replaces only what it wrote itself and no one has changed since, which it tells by
checksum. A page ends with its own checksum, and a folder lists its files' in a hidden file. A table
has no room for one, so its checksum is kept in the user's state folder.
"""

import contextlib
import csv
import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import platformdirs

from clinical_evals.problems import InputError
from clinical_evals.records import fingerprint


class OutputFile:
    """A file that `command` may write. Make it before any long work, since it refuses at once."""

    def __init__(self, output: str | Path, command: str, endings: Sequence[str] = ()) -> None:
        self.path, self._command = Path(output).expanduser(), command
        if endings and self.path.suffix.lower() not in endings:
            raise InputError(f"{output}: the name should end in {' or '.join(endings)}.")
        if self.path.suffix == ".eval":
            raise InputError(f"{output} is a log's name. Choose another with --output.")
        self._is_stream = self.path.is_char_device() or self.path.is_fifo()  # as /dev/null is
        self._is_page = self.path.suffix.lower() in (".html", ".htm")
        state = platformdirs.user_state_path("clinical-evals")
        self._record = state / "written" / fingerprint(command, str(self.path.resolve()))
        if not self._is_stream:
            with _scratch_folder(self.path.resolve().parent, self.path):
                self._check()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Path]:
        """Give a path to write to. It takes the file's place once the block has succeeded."""
        if self._is_stream:
            yield self.path
            return
        with _scratch_folder(self.path.resolve().parent, self.path) as scratch:
            yield (draft := scratch / self.path.name)
            checksum = _checksum(draft)
            if self._is_page:
                with draft.open("ab") as page:
                    page.write(self._seal(checksum))
            self._check()  # someone may have saved it in the meantime
            _move(draft, self.path)
        if not self._is_page:
            # Without the record, the next run refuses the file, which loses nothing.
            with contextlib.suppress(OSError):
                self._record.parent.mkdir(parents=True, exist_ok=True)
                self._record.write_text(checksum)

    def _check(self) -> None:
        if not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size):
            return
        if self._is_page:
            content, length = self.path.read_bytes(), len(self._seal("0" * 64))
            is_ours = content.endswith(self._seal(hashlib.sha256(content[:-length]).hexdigest()))
        else:
            is_ours = self._record.is_file() and self._record.read_text() == _checksum(self.path)
        if not is_ours:
            raise _refusal(self.path, self._command)

    def _seal(self, checksum: str) -> bytes:
        return f"<!-- clinical-evals {self._command}, sha256 {checksum} -->\n".encode()


class OutputFolder:
    """A folder that `command` may write into. Files of the user's own can share it."""

    def __init__(self, output: str | Path, command: str) -> None:
        self.path, self._command = Path(output).expanduser(), command
        self._record = self.path / "-".join([".clinical-evals", *re.findall(r"\w+", command)])
        with _scratch_folder(self.path, self.path):
            self._check(self._written(), {})

    @contextlib.contextmanager
    def writing(self) -> Iterator[Path]:
        """Give an empty folder to fill. Its files take the place of all that was written before."""
        with _scratch_folder(self.path, self.path) as drafts:
            yield drafts
            files = (file for file in sorted(drafts.rglob("*")) if file.is_file())
            new = {file.relative_to(drafts).as_posix(): _checksum(file) for file in files}
            old = self._written()
            self._check(old, new)
            for name in old.keys() - new.keys():
                (self.path / name).unlink(missing_ok=True)
            (drafts / self._record.name).write_text(json.dumps(new, indent=2))
            for name in [*new, self._record.name]:
                _move(drafts / name, self.path / name)

    def _written(self) -> dict[str, str]:
        """The checksums of the files that the command last wrote here, by their names."""
        try:
            listed = dict(json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}
        # The folder may come from someone else, whose list must not reach outside it.
        inside = self.path.resolve()
        return {
            name: listed[name] for name in listed if inside in (inside / name).resolve().parents
        }

    def _check(self, old: dict[str, str], new: dict[str, str]) -> None:
        for name in old | new:
            file = self.path / name
            if file.exists() and _checksum(file) not in (old.get(name), new.get(name)):
                raise _refusal(file, self._command)


@contextlib.contextmanager
def _scratch_folder(near: Path, output: Path) -> Iterator[Path]:
    """A temporary folder on the output's disk. A failure to write becomes a message."""
    try:
        existing = next(folder for folder in (near, *near.parents) if folder.exists())
        with tempfile.TemporaryDirectory(prefix=".clinical-evals-", dir=existing) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(
            f"{output} cannot be written ({error.strerror}). Choose another."
        ) from None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(draft: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if destination.exists():
        shutil.copymode(destination, draft)
    draft.replace(destination.resolve())


def _refusal(path: Path, command: str) -> InputError:
    return InputError(
        f"{path} exists, and is not as `{command}` left it, so it may hold someone's work. Move "
        "or delete it, or choose another name."
    )


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@")) or cell[:1] in ("\t", "\r")
    ):
        return f"'{cell}"
    return cell
