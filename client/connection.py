"""Calls to one deployment, with gRPC's errors turned into the client's."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import grpc

from sketchid.client.errors import Cut, Denied, explain
from sketchid.client.profile import Profile

CALL_SECONDS = 300


class Connection:
    def __init__(self, profile: Profile) -> None:
        self.profile, self.channel = profile, profile.channel()

    def call[Request, Response](
        self,
        method: grpc.UnaryUnaryMultiCallable[Request, Response],
        request: Request,
        seconds: float | None = CALL_SECONDS,
    ) -> Response:
        with self._explained():
            return method(request, timeout=seconds)

    def stream[Response](self, call: Iterator[Response]) -> Generator[Response]:
        """Ends the call if its reader stops early."""
        rendezvous: Any = call
        try:
            with self._explained():
                yield from call
        finally:
            rendezvous.cancel()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failure:
            error = explain(failure, self.profile.address)
            if isinstance(error, Cut) and (end := self.profile.expires) <= datetime.now(UTC):
                error = Denied(
                    f"this profile expired on {end:%Y-%m-%d}; ask an admin to run `sketchid user"
                    " renew` for you"
                )
            raise error from None
