"""The client's errors, and gRPC's statuses put into words that say what to do."""

from typing import Any, cast

import grpc

from sketchid.proto import CAUSE, RETRY_HINT


class ClientError(Exception):
    """The message names the cause and the remedy."""


class Refused(ClientError):
    """The request or its image cannot be used, and sending it again will not help."""


class NoBookings(Refused):
    """There is nothing to verify a photo against."""


class Denied(ClientError):
    """The profile is no longer good, or its role or agency may not do this."""


class Unavailable(ClientError):
    """The coordinator or part of the gallery cannot be reached. The same call may work later."""


class Cut(Unavailable):
    """The connection failed. It looks the same if the profile's certificate is refused."""


class Down(Cut):
    """Nothing listens at the address."""


class Busy(Unavailable):
    """The coordinator has no room for the call, and did nothing."""

    def __init__(self, message: str, retry_after_seconds: float) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


def explain(error: grpc.RpcError, address: str) -> ClientError:
    code, details = error.code(), error.details() or ""
    trailers = dict(cast(Any, error.trailing_metadata()) or ())
    if RETRY_HINT in trailers:
        return Busy(details, int(trailers[RETRY_HINT]) / 1000)
    if code in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND):
        return Refused(details)
    if code in (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED):
        return Denied(details)
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return Unavailable(f"the coordinator at {address} does not answer; see its log")
    if code not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        return ClientError(details)
    if CAUSE in trailers:
        return Unavailable(details)
    # gRPC gives UNAVAILABLE alike for a server that is down and for one that refuses a certificate.
    if "connection refused" in details.lower():
        return Down(f"nothing answers at {address}; start `sketchid serve` there")
    return Cut(
        f"the connection to {address} failed or was cut; check that `sketchid serve` runs there,"
        " and that this profile was made by that deployment"
    )
