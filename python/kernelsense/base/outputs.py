"""The files that a run writes.

Every path is checked before the work begins. An output never replaces an input, another output,
or a file of another kind. It appears whole or not at all, and each error names it.
"""

from __future__ import annotations

import contextlib
import os
from typing import Callable, Iterable, Iterator

from .. import kernelsense_python as native
from .arguments import PathLike

NEW_FILE = native.FileKind("a new file", None)  # which never replaces one


def marked_kind(name: str, *marks: bytes) -> native.FileKind:
    """A kind of file that has one of these marks near its start."""
    return native.FileKind(name, lambda path: any(mark in native.head_of(path) for mark in marks))


def _identities(file: PathLike) -> set[object]:
    """Two names are of one file if they share one of these, whatever links lie between."""
    found: set[object] = {os.path.realpath(file)}
    with contextlib.suppress(OSError):
        status = os.stat(file)
        found.add((status.st_dev, status.st_ino))
    return found


class Outputs:
    """Keeps the outputs of one run apart from its inputs, and from each other."""

    def __init__(self, inputs: Iterable[PathLike | None] = ()) -> None:
        self._uses: dict[object, str] = {}
        for path in [given for given in inputs if given]:
            self._uses |= dict.fromkeys(_identities(path), f"the input {os.fspath(path)}")
        for path, use in (("/dev/stdout", "standard output"), ("/dev/stderr", "standard error")):
            if os.path.isfile(path):
                self._uses |= dict.fromkeys(_identities(path), use)

    def reserve(self, path: PathLike, use: str) -> None:
        """`use` names the output in a refusal, as in "the plot"."""
        identities = _identities(path)
        for identity in identities & self._uses.keys():
            raise ValueError(
                f"{os.fspath(path)} cannot be both {use} and {self._uses[identity]}: choose another"
                " name"
            )
        self._uses |= dict.fromkeys(identities, use)

    def claim(self, path: PathLike, use: str, check: Callable[[PathLike], None]) -> None:
        """Also checks that its kind of file can be written there."""
        check(path)
        self.reserve(path, use)


@contextlib.contextmanager
def draft(path: PathLike, kind: native.FileKind) -> Iterator[native.Draft]:
    """A file being written, of which nothing is left unless it is committed."""
    file = native.Draft(path, kind)
    try:
        yield file
    finally:
        file.discard()


def write_file(path: PathLike, kind: native.FileKind, content: str | bytes) -> None:
    with draft(path, kind) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        file.commit()
