"""Writing a file so that nobody ever sees half of it."""

from __future__ import annotations

import contextlib
import os
import uuid
from typing import Iterator

from .recordings.recording import PathLike


@contextlib.contextmanager
def whole_file(path: PathLike, *, replace: bool = True) -> Iterator[str]:
    """Yields a draft's path, with the same extension, and moves the draft into place at the end."""
    folder, name = os.path.split(os.fspath(path))
    if not os.path.isdir(folder or "."):
        raise ValueError(f"cannot write {os.fspath(path)}: there is no folder {folder}")
    if not replace:
        refuse_to_replace(path)
    draft = os.path.join(folder, f".{uuid.uuid4().hex[:8]}.{name}")
    try:
        yield draft
        if not replace:
            refuse_to_replace(path)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def refuse_to_replace(path: PathLike) -> None:
    if os.path.lexists(path):
        raise ValueError(f"{os.fspath(path)} exists, and is never overwritten: choose another name")


def write_text(path: PathLike, text: str, *, replace: bool = True) -> None:
    with whole_file(path, replace=replace) as draft, open(
        draft, "w", encoding="utf-8", errors="replace"
    ) as file:
        file.write(text)
