"""A private certificate authority, for gRPC's mutual TLS and for Ray's."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=3650)
PEM = serialization.Encoding.PEM
CLIENT = ExtendedKeyUsageOID.CLIENT_AUTH
SERVER = ExtendedKeyUsageOID.SERVER_AUTH


@dataclass(frozen=True)
class Credential:
    """A certificate and its private key, as PEM."""

    certificate: str
    key: str = field(repr=False)

    @property
    def parsed(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.certificate.encode())


def make_authority(name: str, like: Credential | None = None) -> Credential:
    """With the key and the name of an earlier one, all that either issues is good for both."""
    key = _private(like) if like else _new_key()
    subject = like.parsed.subject if like else _subject(name)
    extensions = [(x509.BasicConstraints(ca=True, path_length=0), True)]
    return _with_key(_sign(subject, key.public_key(), extensions, subject, key, LIFETIME), key)


def issue(
    authority: Credential,
    name: str,
    uses: Sequence[x509.ObjectIdentifier],
    hosts: Sequence[str] = (),
    lifetime: timedelta = LIFETIME,
) -> Credential:
    key = _new_key()
    return _with_key(certify(authority, name, key.public_key(), uses, hosts, lifetime), key)


def certify(
    authority: Credential,
    name: str,
    key: ec.EllipticCurvePublicKey,
    uses: Sequence[x509.ObjectIdentifier],
    hosts: Sequence[str],
    lifetime: timedelta,
) -> str:
    """A certificate for a key whose private half is elsewhere."""
    extensions: list[tuple[x509.ExtensionType, bool]] = [
        (x509.BasicConstraints(ca=False, path_length=None), True),
        (x509.ExtendedKeyUsage(uses), False),
    ]
    if hosts:
        extensions.append((x509.SubjectAlternativeName(map(_host_name, hosts)), False))
    issuer = authority.parsed.subject
    return _sign(_subject(name), key, extensions, issuer, _private(authority), lifetime)


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _private(credential: Credential) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(credential.key.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key


def _with_key(certificate: str, key: ec.EllipticCurvePrivateKey) -> Credential:
    form = serialization.PrivateFormat.PKCS8
    return Credential(
        certificate, key.private_bytes(PEM, form, serialization.NoEncryption()).decode()
    )


def _sign(
    subject: x509.Name,
    key: ec.EllipticCurvePublicKey,
    extensions: Sequence[tuple[x509.ExtensionType, bool]],
    issuer: x509.Name,
    signer: ec.EllipticCurvePrivateKey,
    lifetime: timedelta,
) -> str:
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number())
    builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + lifetime)
    for extension, critical in extensions:
        builder = builder.add_extension(extension, critical)
    return builder.sign(signer, hashes.SHA256()).public_bytes(PEM).decode()
