"""Signatures by a deployment's authority, which anyone who has a profile can check."""

import base64
import json
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

FORMAT = 1
METHOD = ec.ECDSA(hashes.SHA256())


class Verifier:
    def __init__(self, certificate: str) -> None:
        key = x509.load_pem_x509_certificate(certificate.encode()).public_key()
        assert isinstance(key, ec.EllipticCurvePublicKey)
        self._public = key

    def holds(self, data: bytes, signature: bytes | str) -> bool:
        try:
            self._public.verify(base64.b64decode(signature, validate=True), data, METHOD)
        except InvalidSignature, ValueError:
            return False
        return True

    def read(self, kind: str, text: str | bytes) -> dict[str, Any] | None:
        """What `Signer.state` was given, or None if the text is not just such a statement."""
        try:
            statement = dict(json.loads(text))
            is_signed = self.holds(_canonical(statement), statement["signature"])
            is_wanted = (statement["format"], statement["kind"]) == (FORMAT, kind)
        except ValueError, KeyError, TypeError, RecursionError:
            return None
        return statement if is_signed and is_wanted else None


class Signer(Verifier):
    def __init__(self, certificate: str, key: str) -> None:
        super().__init__(certificate)
        private = serialization.load_pem_private_key(key.encode(), None)
        assert isinstance(private, ec.EllipticCurvePrivateKey)
        self._private = private

    def sign(self, data: bytes) -> bytes:
        return base64.b64encode(self._private.sign(data, METHOD))

    def state(self, kind: str, **facts: object) -> str:
        """A statement in JSON, for people to keep."""
        statement = {"format": FORMAT, "kind": kind, **facts}
        signature = self.sign(_canonical(statement)).decode()
        return json.dumps(statement | {"signature": signature}, indent=1)


def _canonical(statement: dict[str, Any]) -> bytes:
    signed = {name: value for name, value in statement.items() if name != "signature"}
    return json.dumps(signed, sort_keys=True, separators=(",", ":")).encode()
