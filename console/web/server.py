"""Serve the workbench on loopback, from a thread."""

import logging
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from waitress.server import create_server

from sketchid.client import Client, Refused
from sketchid.console.web.dropped import Dropped
from sketchid.console.web.gate import Gate
from sketchid.console.web.routes import MAX_FILE_BYTES, make_app
from sketchid.proto import MAX_MESSAGE_BYTES

THREADS = 8
# Below this, a probe or a list stays in memory, and is never spilled to a temporary file.
BUFFER_BYTES = 2 * MAX_MESSAGE_BYTES


@contextmanager
def serving(
    client: Client, port: int, idle_seconds: float, title: str = "Open the workbench"
) -> Iterator[Gate]:
    """The server ends with the process. What was dropped on it is removed when this ends."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Refused(
            f"cannot listen on port {port} ({error.strerror}); give another --port"
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    gate = Gate(listener.getsockname()[1], idle_seconds, title)
    with tempfile.TemporaryDirectory(prefix="sketchid-", ignore_cleanup_errors=True) as scratch:
        server = create_server(
            make_app(client, gate, Dropped(client, Path(scratch))),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=2 * MAX_FILE_BYTES,  # the page refuses first, in better words
            inbuf_overflow=BUFFER_BYTES,
            outbuf_overflow=BUFFER_BYTES,
            recv_bytes=1 << 20,
        )
        threading.Thread(target=server.run, daemon=True).start()
        yield gate
