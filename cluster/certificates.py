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


def make_authority(name: str) -> Credential:
    return _sign(name, [(x509.BasicConstraints(ca=True, path_length=0), True)], None)


def issue(
    authority: Credential,
    name: str,
    uses: Sequence[x509.ObjectIdentifier],
    hosts: Sequence[str] = (),
) -> Credential:
    extensions: list[tuple[x509.ExtensionType, bool]] = [
        (x509.BasicConstraints(ca=False, path_length=None), True),
        (x509.ExtendedKeyUsage(uses), False),
    ]
    if hosts:
        extensions.append((x509.SubjectAlternativeName(map(_host_name, hosts)), False))
    return _sign(name, extensions, authority)


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _sign(
    name: str, extensions: list[tuple[x509.ExtensionType, bool]], authority: Credential | None
) -> Credential:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=authority.parsed.subject if authority else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
    )
    builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + LIFETIME)
    for extension, critical in extensions:
        builder = builder.add_extension(extension, critical)
    signer = serialization.load_pem_private_key(authority.key.encode(), None) if authority else key
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return Credential(
        builder.sign(signer, hashes.SHA256()).public_bytes(pem).decode(), private.decode()
    )
