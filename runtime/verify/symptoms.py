"""What a red check's output says of its surroundings."""

import os
import re
from collections.abc import Set
from pathlib import Path

from runtime.base import secret_files
from runtime.verify import ports
from runtime.verify.runners.results import CheckResult

_SERVICES = {
    **{5432: "PostgreSQL", 3306: "MySQL", 6379: "Redis", 27017: "MongoDB", 11211: "memcached"},
    **{5672: "RabbitMQ", 9200: "Elasticsearch", 9092: "Kafka", 1433: "SQL Server", 4566: "LocalStack"},
}
_REFUSED = re.compile(
    r"^.*(?:ECONNREFUSED|connection ?refused|can't (?:reach|connect to)|could not connect).*", re.I | re.M
)
_NO_SOCKET = {
    r'\.s\.PGSQL\.\d+"? failed: No such file': "PostgreSQL",
    r"Can't connect to local (MySQL )?server through socket": "MySQL",
    r"Cannot connect to the Docker daemon|find a (valid Docker environment|working container)": "Docker",
}
# Of a service, as opposed to the app's own: in its address, in a variable, or as a compose file maps it.
_PORT = re.compile(
    r"\b(?!https?:)\w+://[^\s/]*:(\d{4,5})\b"
    r"|(?:DB|DATABASE|PG|POSTGRES|SQL|REDIS|MONGO)_?PORT\W{1,3}(\d{4,5})\b"
    r"""|- ["']?(?:[\d.]+:)?(\d{4,5}):\d"""
)
_MISSING = re.compile(
    r"""(?:Cannot find (?:module|package)|No module named|Failed to resolve (?:import|entry for package)"""
    r"""|cannot load such file --|Could not find gem) ['"]?([@\w][\w@/.-]*)"""
    r"""|\b([\w-]+): (?:command )?not found|Command not found: ([\w-]+)"""
)
_NO_FILE = re.compile(
    r"Cannot find|No module named|Failed to resolve|ENOENT|No such file|not found|generate", re.I
)


def service_down(result: CheckResult, root: Path) -> str:
    """A clause with the fix. Only for one that is well known or configured: a test's own server is code."""
    said = f"{result.stdout}\n{result.stderr}"
    down = [name for pattern, name in _NO_SOCKET.items() if re.search(pattern, said)]
    if lines := _REFUSED.findall(said):
        configured = _configured_ports(root)
        # Python's complaint names no port.
        named = {int(port) for port in re.findall(r"\b\d{4,5}\b", "\n".join(lines))} or configured
        closed = sorted(named & {*_SERVICES, *configured} - services_up(root))
        down += [f"{_SERVICES.get(port, 'a service')} on port {port}" for port in closed]
    fix = "Start it, or have `checks.services` start it for each run"
    return f"`{result.command}` needs {down[0]}, which is not running. {fix}" if down else ""


def services_up(root: Path) -> set[int]:
    """Their ports."""
    return {each.port for each in ports.sockets() if not each.peer} & {*_SERVICES, *_configured_ports(root)}


def missing_packages(result: CheckResult, own: Set[str]) -> list[str]:
    """`own` are the names of the project's files and folders, without their endings."""
    names = ("".join(found) for found in _MISSING.findall(f"{result.stdout}\n{result.stderr}"))
    tops = (re.match(r"@[^/]*/[^/]*|[^/.]*", name) for name in names)
    return sorted({top[0] for top in tops if top and top[0] not in own and not top[0].startswith("@/")})


def lacks_a_file(result: CheckResult) -> bool:
    return bool(_NO_FILE.search(f"{result.stdout}\n{result.stderr}"))


def _configured_ports(root: Path) -> set[int]:
    files = [
        path for path in root.glob("*") if secret_files.is_secret_file(path.name) or "compose" in path.name
    ]
    texts = [secret_files.decode(secret_files.read(path)) for path in files]
    texts += [f"{name}={value}" for name, value in os.environ.items()]
    return {int("".join(found)) for found in _PORT.findall("\n".join(texts))}
