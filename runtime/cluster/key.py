"""The cluster's key: one certificate with its private half, which both ends of a connection must show."""

import ssl
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from distributed import Security

from runtime.base.errors import ImpError
from runtime.base.files import write_private
from runtime.base.secret_files import decode
from runtime.config.machine import cluster_key

_RENEW = (
    "Copy it again from the scheduler's machine. There, delete it, and `imp cluster start` makes a new one."
)


def make() -> None:
    """One that exists is kept, so that its workers can join again."""
    if not cluster_key().exists():
        made = Security.temporary()
        write_private(cluster_key(), made.tls_scheduler_key + made.tls_scheduler_cert)


def check() -> None:
    """It also tidies a copy that came through an editor or a mail, since OpenSSL reads the file itself."""
    file = cluster_key()
    try:
        copied = file.read_bytes()
        content = "".join(
            f"{line}\n" for line in map(str.strip, decode(copied).splitlines()) if line
        ).encode()
        load_pem_private_key(content, None)
        expiry = x509.load_pem_x509_certificate(content).not_valid_after_utc
        if content != copied or file.stat().st_mode & 0o077:
            write_private(file, content)
        security().get_connection_args("client")
    except FileNotFoundError:
        raise ImpError(
            f"This machine lacks the cluster's key. Copy it to {file} from the machine that ran "
            "`imp cluster start`."
        ) from None
    except (ValueError, TypeError, ssl.SSLError):
        raise ImpError(f"{file} is not a cluster's key. {_RENEW}") from None
    if expiry < datetime.now(UTC):
        raise ImpError(f"{file} expired on {expiry:%Y-%m-%d}. {_RENEW}")


def security() -> Security:
    file, roles = str(cluster_key()), ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": file for role in roles for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=file, **files)
