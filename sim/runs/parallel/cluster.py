"""Connects to a Dask scheduler by its address."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator

import joblib

from sim.checks import shown
from sim.errors import InputError


@contextlib.contextmanager
def connect(address: str, timeout: float = 4) -> Iterator[None]:
    """Within the block, games are played on the cluster whose scheduler is at `address`."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with: pip install 'rummy-sim[dask]'") from None
    try:
        # Given no address, Dask would start a cluster of its own.
        host, port = get_address_host_port(address.strip())
        readable = bool(host) and 0 < port < 65536
    except (ValueError, TypeError, AttributeError, NotImplementedError):
        readable = False
    if not readable:
        raise InputError(f"{shown(address)} is not a scheduler's address. Write it as tcp://HOST:PORT.")
    try:
        client = Client(address.strip(), timeout=timeout, set_as_default=False)
    except (OSError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}. "
            "Check the address, or start one with `dask scheduler`."
        ) from error
    with _quiet(), client, joblib.parallel_config(backend="dask", client=client):
        yield


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback for each transfer that Ctrl-C or a lost scheduler cuts off."""
    with contextlib.ExitStack() as undo:
        for logger in map(logging.getLogger, ("distributed.client", "tornado.application")):
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield
