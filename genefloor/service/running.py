"""Listening on a port."""

import gc
import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from genefloor.errors import InputError
from genefloor.notes import note, warn
from genefloor.resource.store import StoreLike
from genefloor.service.app import create_app

_SECONDS_TO_FINISH = 5


def serve(
    store: StoreLike,
    release: str | None,
    *,
    host: str,
    port: int,
    jobs: int,
    allow_host: Sequence[str],
    allow_origin: Sequence[str],
    access_log: bool,
) -> None:
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{host}]" if ":" in host else host
        is_private = ipaddress.ip_address(address).is_loopback
        # Any web page can point a name of its own at 127.0.0.1, and so read a private store.
        hosts = ["localhost", "127.0.0.1", "[::1]", name, *allow_host]
        app = create_app(
            store,
            release,
            jobs=jobs,
            hosts=hosts if is_private or allow_host else ["*"],
            origins=allow_origin,
            warm=True,
        )
        snapshot = app.state.releases.snapshot(None)
        if not snapshot.items:
            warn("The store is empty. Check --store, or make one with `genefloor demo`.")
        if not is_private:
            warn("Anyone who can reach this port can read every release: there is no login.")
        note(f"Serving {snapshot.title} at http://{name}:{port}/ until Ctrl-C.")
        settings = uvicorn.Config(
            app,
            log_level="info" if access_log else "warning",
            access_log=access_log,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        # Otherwise each full collection walks the libraries' objects, and stalls a query by 0.1 s.
        gc.freeze()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(settings).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise InputError(
            f"Port {port} of {host} cannot be used ({error}). Give another --port or --host."
        ) from None
    # Connections inherit this. Without it, every body waits 40 ms for its headers' receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
