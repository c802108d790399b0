"""Bound the open sockets, which many accounts in many regions would otherwise exhaust."""

import threading

from botocore.client import BaseClient

WARM_CLIENTS = 48


class Connections:
    """Only the clients used last keep their connections. A closed client reconnects when it is used again."""

    def __init__(self) -> None:
        self._warm: dict[BaseClient, None] = {}
        self._lock = threading.Lock()

    def used(self, client: BaseClient) -> None:
        with self._lock:
            self._warm.pop(client, None)
            self._warm[client] = None
            self._trim(WARM_CLIENTS)

    def close(self) -> None:
        with self._lock:
            self._trim(0)

    def _trim(self, size: int) -> None:
        while len(self._warm) > size:
            oldest = next(iter(self._warm))
            del self._warm[oldest]
            oldest.close()
