"""A result folder: a JSON file for each run, which any number of processes may share."""

import json
import math
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import Timeout

from hgzoo.data.io.paths import (
    locked,
    relative_path,
    short_names,
    user_path,
    write_atomically,
    writing,
)
from hgzoo.errors import InputError
from hgzoo.experiments.records import FORMAT_VERSION, OK, Record

_REQUESTS = "requests.log"


class Store:
    """Without a folder it keeps nothing, and every run is this process's to do."""

    def __init__(self, folder: str | os.PathLike[str] | None, part: str = "runs") -> None:
        self._folder = None if folder is None else user_path(folder) / part
        self._locks: dict[str, ExitStack] = {}

    def announce(self, planned: Iterable[Record]) -> None:
        """Notes which setups are wanted now, so that a report can pass over earlier ones."""
        if self._folder is not None:
            line = " ".join(dict.fromkeys(record.setup for record in planned))
            with self._writing(self._folder), (self._folder / _REQUESTS).open("a") as log:
                log.write(f"\n{line}")  # the break comes first, in case a kill cut the last line

    def find(self, planned: Record) -> Record | None:
        """The same run, if it is stored and ended well. In a sweep, that may be a plain run."""
        if self._folder is None:
            return None
        if (file := self._file(self._folder, planned)).exists():
            stored = _read(file)
            is_whole = stored and stored.status == OK and not stored.was_stopped
            return stored if stored and is_whole and stored.key == planned.key else None
        if not planned.axes or planned.perturbations:
            return None
        if plain := self.find(planned.changed(axes=(), varied={}, settings_fingerprint="")):
            place = ("axes", "varied", "settings_fingerprint", "file")
            self.save(plain := plain.changed(**{key: getattr(planned, key) for key in place}))
        return plain

    def claim(self, planned: Record) -> bool:
        """False while another process is at this run, or this one can hold no more claims.

        A killed process's claims lapse at once.
        """
        if self._folder is not None:
            if len(self._locks) >= _most_claims():
                return False
            lock = ExitStack()
            with self._writing(self._folder, ".locks") as folder:
                try:
                    lock.enter_context(locked(folder / planned.key, timeout=0))
                except Timeout:
                    return False
            self._locks[planned.key] = lock
        return True

    def release(self, *records: Record) -> None:
        for record in records:
            if lock := self._locks.pop(record.key, None):
                lock.close()

    def save(self, record: Record) -> None:
        if self._folder is not None:
            if record.file:
                way = relative_path(Path(record.file), self._folder.parent)
                record = record.model_copy(update={"file": way})
            with self._writing(self._folder):
                text = record.model_dump_json() + "\n"
                write_atomically(self._file(self._folder, record), text.encode())

    def first_proposal(self, key: str, params: dict[str, Any]) -> dict[str, Any]:
        """What was first proposed for a search's trial. If nothing was, ``params`` is kept."""
        if self._folder is not None:
            with self._writing(self._folder, "proposals") as folder:
                with suppress(FileNotFoundError, ValueError):  # a damaged one is replaced
                    return json.loads((folder / key).read_bytes())
                write_atomically(folder / key, json.dumps(params).encode())
        return params

    def latest(self) -> tuple[list[Record], int]:
        """For each task, model, dataset and protocol, the runs of the setup last asked for.
        Of a sweep, that goes for each point which has the source and settings of its last one.

        They come in the order in which they were first asked for, with the number left out.
        """
        assert self._folder is not None
        records = [r for file in sorted(self._folder.glob("*.json")) if (r := _read(file))]
        if not records:
            raise InputError(f"{self._folder.parent} holds no runs; give it to hgzoo bench --out")
        log = self._folder / _REQUESTS
        asked = log.read_text(errors="replace").split() if log.exists() else []
        last = {setup: place for place, setup in enumerate(asked)}
        first = {setup: place for place, setup in reversed(list(enumerate(asked)))}

        # Runs copied in from another folder are not in the log, and go by their time.
        never = datetime.min.replace(tzinfo=UTC)
        records.sort(key=lambda r: (last.get(r.setup, -1), r.finished or never))
        dataset = _dataset_names(records, self._folder.parent.resolve())
        data = {(r.task, dataset[r.setup]): r.data_fingerprint for r in records}
        current = [r for r in records if r.data_fingerprint == data[r.task, dataset[r.setup]]]
        sweep = {r.setup: (r.task, r.model, dataset[r.setup], r.protocol, r.axes) for r in records}
        terms = {sweep[r.setup]: _terms(r) for r in current}
        current = [r for r in current if _terms(r) == terms[sweep[r.setup]]]
        row = {
            r.setup: (r.task, r.model, dataset[r.setup], repr([r.axes, r.varied])) for r in records
        }
        setups = {(row[r.setup], r.protocol): r.setup for r in current}
        kept = {
            (r.setup, r.seed): r
            for r in sorted(current, key=lambda r: (r.status == OK, r.finished or never))
            if setups[row[r.setup], r.protocol] == r.setup
        }
        places = dict[tuple[str, ...], int]()
        for r in records:
            place = first.get(r.setup, len(asked))
            places[row[r.setup]] = min(place, places.get(row[r.setup], place))
        ordered = sorted(kept.values(), key=lambda r: (places[row[r.setup]], r.model, r.seed))
        named = [r.model_copy(update={"dataset": dataset[r.setup]}) for r in ordered]
        return named, len(records) - len(kept)

    @staticmethod
    def _file(folder: Path, record: Record) -> Path:
        return folder / f"{record.model}-{record.key}.json"

    @staticmethod
    @contextmanager
    def _writing(folder: Path, inner: str = "") -> Iterator[Path]:
        with writing(f"runs to {folder.parent}"):
            (folder / inner).mkdir(parents=True, exist_ok=True)
            yield folder / inner


def _terms(record: Record) -> tuple[str, ...]:
    """What the points of one curve must share."""
    return record.source_fingerprint, record.settings_fingerprint, record.searched_fingerprint


def _most_claims() -> float:
    """A claim is an open file. They get half of a process's limit, which is 256 on macOS."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return math.inf if limit == resource.RLIM_INFINITY else limit // 2


def _dataset_names(records: list[Record], folder: Path) -> dict[str, str]:
    """By setup. Files of one name in two folders are two datasets, unless their data is equal."""
    files = {
        (r.dataset, r.data_fingerprint): Path(os.path.normpath(folder / r.file))
        for r in records
        if r.file
    }
    short = short_names(files.values())
    names = {data: short[file] for data, file in files.items()}
    return {r.setup: names.get((r.dataset, r.data_fingerprint), r.dataset) for r in records}


def _read(file: Path) -> Record | None:
    try:
        fields = json.loads(file.read_bytes())
        version = fields["hgzoo_format"]
        if version in range(1, FORMAT_VERSION + 1):
            return Record.model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError):
        warnings.warn(f"{file} is damaged or is not a run, and is passed over", stacklevel=1)
        return None
    raise InputError(
        f"{file} has format {version!r}, and this hgzoo reads formats 1 to {FORMAT_VERSION}; "
        "upgrade hgzoo"
    )
