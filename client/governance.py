"""Users, the policy and the audit."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from sketchid.client.connection import Connection
from sketchid.client.profile import Profile
from sketchid.proto import sketchid_pb2 as pb
from sketchid.proto import sketchid_pb2_grpc as rpc


class Users:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, rpc.GovernanceStub(connection.channel)

    def add(self, name: str, role: str, agency: str = "", days: int = 0) -> Profile:
        user = pb.User(name=name, role=role, agency=agency)
        return self._profile(
            lambda key: self._connection.call(
                self._stub.AddUser, pb.AddUserRequest(user=user, public_key=key, days=days)
            )
        )

    def renew(self, name: str = "", days: int = 0) -> Profile:
        """Without a name, the caller."""
        return self._profile(
            lambda key: self._connection.call(
                self._stub.RenewUser, pb.RenewUserRequest(name=name, public_key=key, days=days)
            )
        )

    def revoke(self, name: str) -> pb.User:
        return self._connection.call(self._stub.RevokeUser, pb.RevokeUserRequest(name=name))

    def all(self) -> list[pb.User]:
        return list(self._connection.stream(self._stub.ListUsers(pb.ListUsersRequest())))

    def policy(self) -> pb.Policy:
        return self._connection.call(self._stub.GetPolicy, pb.GetPolicyRequest())

    def _profile(self, certify: Callable[[str], pb.Certificate]) -> Profile:
        """The key is made here, so the coordinator never has it."""
        from cryptography.hazmat.primitives import serialization as forms  # slow to import
        from cryptography.hazmat.primitives.asymmetric import ec

        key, pem = ec.generate_private_key(ec.SECP256R1()), forms.Encoding.PEM
        public = key.public_key().public_bytes(pem, forms.PublicFormat.SubjectPublicKeyInfo)
        private = key.private_bytes(pem, forms.PrivateFormat.PKCS8, forms.NoEncryption())
        given, address = certify(public.decode()), self._connection.profile.address
        return Profile(address, given.ca, given.certificate, private.decode(), given.user.agency)


class Audit:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._stub = connection, rpc.AuditStub(connection.channel)

    def verify(self, checkpoint: str = "") -> pb.VerifyAuditResponse:
        """`checkpoint` is an earlier response's."""
        request = pb.VerifyAuditRequest(checkpoint=checkpoint)
        return self._connection.call(self._stub.VerifyAudit, request, seconds=None)

    def entries(
        self, event: str = "", user: str = "", case: str = "", since: str = "", until: str = ""
    ) -> Iterator[dict[str, Any]]:
        request = pb.ReadAuditRequest(
            event=event, user=user, case_id=case, since=since, until=until
        )
        for entry in self._connection.stream(self._stub.ReadAudit(request)):
            yield json.loads(entry.json)

    def report(self, year: int) -> pb.YearReport:
        request = pb.ReportYearRequest(year=year)
        return self._connection.call(self._stub.ReportYear, request, seconds=None)
