import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Host:
    """Replies stop halfway if `cut_short` is in their path, and come late if `delayed` is."""

    url: str = ""
    requested: list = field(default_factory=list)
    cut_short: str | None = None
    delayed: str | None = None


@contextmanager
def static_host(folder):
    """A plain file server on loopback."""
    host = Host()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def copyfile(self, source, destination):
            content = source.read()
            if host.delayed and host.delayed in self.path:
                time.sleep(0.5)
            is_cut = host.cut_short and host.cut_short in self.path
            destination.write(content[: len(content) // 2] if is_cut else content)

        def log_request(self, *_):
            host.requested.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # Some tests kill the client mid-reply.
        host.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield host
        finally:
            server.shutdown()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
