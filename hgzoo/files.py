"""Writing that a kill or a power cut cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from hgzoo.errors import InputError


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Turns a full disk or a bad path into an error that says what was to be written."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {what}: {error}") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards ``path`` holds all of ``content``, or else whatever it held before."""
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
