"""What the owner of a server lets other people do."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from semilatent.errors import SemilatentError
from semilatent.storage.access import Access
from semilatent.workflows.uploads import UPLOADS
from semilatent_dashboard.guard import is_loopback

_SECRET, _SHORTEST_SECRET = "SEMILATENT_SECRET", 16


@dataclass(frozen=True)
class Sharing:
    folders: Sequence[Path] = ()  # That the server may read
    is_read_only: bool = False
    url: str | None = None  # At which a proxy offers the server

    def origin(self) -> str | None:
        """The proxy's scheme, host and port."""
        if self.url is None:
            return None
        try:
            parts = urlsplit(self.url.lower())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or parts.path.strip("/") or parts.query:
            raise SemilatentError(f"--url takes https://NAME, with no path, and not {self.url!r}.")
        return f"{parts.scheme}://{parts.netloc}"

    def is_shared(self, host: str) -> bool:
        return self.url is not None or not is_loopback(host)

    def secret(self, host: str) -> str | None:
        """The owner's, so that links outlast a restart, or else a new one."""
        if not self.is_shared(host):
            return None
        secret = os.environ.get(_SECRET) or secrets.token_urlsafe(24)
        is_plain = secret.isascii() and secret.replace("-", "").replace("_", "").isalnum()
        if len(secret) < _SHORTEST_SECRET or not is_plain:
            raise SemilatentError(
                f"{_SECRET} needs at least {_SHORTEST_SECRET} characters: letters, digits, - or _."
            )
        return secret

    def access(self, host: str, workspace: Path, always: Sequence[Path] = ()) -> Access:
        """Only an owner who is alone, and names no folder, reads every path."""
        folders = [folder.expanduser().resolve() for folder in (*self.folders, *always)]
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise SemilatentError(f"--allow takes folders, and {missing[0]} is none.")
        is_limited = self.is_shared(host) or bool(self.folders)
        return Access(
            tuple(folders) if is_limited else None, workspace / UPLOADS, self.is_read_only
        )
