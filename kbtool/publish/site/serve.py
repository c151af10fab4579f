"""A server for looking at a built site on this machine."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from kbtool.model import KbtoolError

LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    # The others come from the system, and Windows's registry may be wrong about any. We forbid sniffing.
    extensions_map = {  # noqa: RUF012
        ".css": "text/css",
        ".html": "text/html",
        ".js": "text/javascript",
        ".svg": "image/svg+xml",
        ".txt": "text/plain; charset=utf-8",
    }

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader has moved on
            super().handle()

    def send_head(self) -> BytesIO | BinaryIO | None:
        # A page elsewhere could point its own name at this machine, and so read a private record.
        if self.headers.get("Host", "").partition(":")[0].lower() not in (LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.MISDIRECTED_REQUEST, f"Ask for {LOOPBACK} or localhost")
            return None
        if "\0" in unquote(self.path):  # `open` would raise ValueError, which the base class lets through
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line each."""


class _Server(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # there it would let us share a port that is in use


def local_server(folder: Path, port: int) -> ThreadingHTTPServer:
    """Listening, on loopback only, but not yet serving. Port 0 takes any free one."""
    try:
        return _Server((LOOPBACK, port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        raise KbtoolError(
            f"Cannot listen on port {port}: {error.strerror}. Give another with --port."
        ) from None
