"""The cluster's key: one certificate with its private half, which both ends of a connection must show."""

from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from distributed import Security

from runtime.base.errors import ImpError
from runtime.base.files import write_private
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
    file = cluster_key()
    try:
        content = file.read_bytes()
        load_pem_private_key(content, None)
        expiry = x509.load_pem_x509_certificate(content).not_valid_after_utc
    except FileNotFoundError:
        raise ImpError(
            f"This machine lacks the cluster's key. Copy it to {file} from the machine that ran "
            "`imp cluster start`."
        ) from None
    except (ValueError, TypeError):
        raise ImpError(f"{file} is not a cluster's key. {_RENEW}") from None
    if expiry < datetime.now(UTC):
        raise ImpError(f"{file} expired on {expiry:%Y-%m-%d}. {_RENEW}")
    file.chmod(0o600)  # a copy may have come with a looser mode


def security() -> Security:
    file, roles = str(cluster_key()), ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": file for role in roles for part in ("cert", "key")}
    return Security(require_encryption=True, tls_ca_file=file, **files)
