"""Fetches upstream files, and checks them against ``hashes.txt``."""

import hashlib
import os
import re
import shutil
import sys
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import BaseHTTPResponse, Retry

from hgzoo.data.io.paths import user_path
from hgzoo.errors import DownloadError

HOST = "https://raw.githubusercontent.com"
COMMITS = {
    "iMoonLab/HIC": "179e420d50e05b380072f59b0646cf7972c03b44",
    "kellysylvia77/HyperUFG": "a8ddcf6eb689705801975f483854adf35fccc230",
    "kimiyoung/planetoid": "af6abf468a772cc055bec88c52e4d6f51b7c37e3",
    "malllabiisc/HyperGCN": "de049387d8d8c9fe6ebab83cb4b49cacfd4ed534",
    "nveldt/CategoricalEdgeClustering": "e7363d884070ffedf540ebaa4077843b25929a93",
    "PhilChodrow/HypergraphModularity": "f43f6ed7cbe4f774dc9aeccb903547de40475d8b",
    "vpoulin/example-vectorization": "06ff60c41517ef2fbe1d97cdd795c065359fc313",
    "yumengs-exp/CHGNN": "9ca054dcfe6d5a18077ccc7b71ce6e0577220778",
    "zhengyijia/CoNHD": "02212eaef598ac2dbb175bd3df5687be03474b5c",
}
TIMEOUT = 15.0  # seconds of silence
RETRIES = 2  # after a transfer that failed
WAITS = 4  # for a server that is busy
MAX_WAIT = 300  # seconds, for each of those

_GIT_BLOB = "git-blob:"


class _BusyError(Exception):
    """Not one of requests' errors, since after those pooch asks again within seconds."""


class _Waiting(Retry):
    """Says how long it waits, and gives up where that would pass ``MAX_WAIT``."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        seconds = (response and self.get_retry_after(response)) or self.get_backoff_time()
        if seconds > MAX_WAIT:
            raise _BusyError(f"the server is busy, and asks for a wait of over {MAX_WAIT} seconds")
        if seconds:
            print(f"The server is busy; waiting {seconds:.0f} s", file=sys.stderr)
        super().sleep(response)


@cache
def hashes() -> dict[str, str]:
    lines = Path(__file__).with_name("hashes.txt").read_text(encoding="utf-8").splitlines()
    return dict(map(str.split, lines))


def locate(file: str) -> str:
    """The URL or path of ``<owner>/<repo>/<path>``."""
    if mirror := _mirror():
        return f"{mirror.rstrip('/')}/{file}"
    owner, repo, path = file.split("/", 2)
    return f"{HOST}/{owner}/{repo}/{COMMITS[f'{owner}/{repo}']}/{path}"


def fetch(file: str, folder: Path) -> Path:
    """A checked copy of ``<owner>/<repo>/<path>`` in ``folder``; a failure leaves nothing."""
    source, digest = locate(file), hashes()[file]
    name, is_remote = "-".join(file.split("/")[-2:]), urlsplit(source).scheme in {"http", "https"}
    store = pooch.Pooch(
        folder,
        base_url="",
        registry={name: None if digest.startswith(_GIT_BLOB) else digest},
        urls={name: source},
        retry_if_failed=RETRIES if is_remote else 0,
    )
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")  # it would print three long paths for every file
    try:
        return Path(store.fetch(name, downloader=partial(_transfer, name, digest, is_remote)))
    except (OSError, ValueError, _BusyError) as error:
        reason = " ".join((getattr(error, "strerror", None) or str(error)).split()).rstrip(".")
        message = (
            f"cannot fetch {source}: {reason}. "
            "Try again, or set HGZOO_MIRROR to a folder or URL laid out as <owner>/<repo>/<path>"
        )
        raise DownloadError(_without_passwords(message)) from None
    finally:
        logger.setLevel(level)


def git_blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _transfer(name: str, digest: str, is_remote: bool, source: str, draft: str, _: object) -> None:
    """A downloader for pooch, which moves ``draft`` into place if its hash is right."""
    if is_remote:
        _stream(name, source, Path(draft))
    else:
        shutil.copyfile(user_path(source), draft)
    if digest.startswith(_GIT_BLOB):  # pooch hashes the content alone
        found = _GIT_BLOB + git_blob_id(Path(draft).read_bytes())
        if found != digest:
            raise ValueError(f"its hash is {found}, and not {digest}")


def _stream(name: str, url: str, target: Path) -> None:
    # This retries only a busy server. Pooch retries the rest, as it also sees wrong hashes.
    waiting = _Waiting(
        WAITS, connect=0, read=False, other=0, status_forcelist=[429], backoff_factor=5
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=waiting))
        try:
            response = session.get(url, stream=True, timeout=TIMEOUT)
        except requests.exceptions.RetryError:
            raise _BusyError(f"the server was still busy after {WAITS + 1} requests") from None
        with response, target.open("wb") as file:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            # disable=None draws the bar on a terminal only.
            with tqdm.wrapattr(file, "write", size, desc=name, leave=False, disable=None) as shown:
                for chunk in response.iter_content(2**16):
                    shown.write(chunk)


def announce(name: str) -> None:
    print(f"Fetching {name} from {_without_passwords(_mirror() or HOST)}", file=sys.stderr)


def _mirror() -> str:
    return os.environ.get("HGZOO_MIRROR", "").strip()


def _without_passwords(text: str) -> str:
    """Messages end up in logs and result files."""
    return re.sub(r"://[^/\s]*@", "://", text)
