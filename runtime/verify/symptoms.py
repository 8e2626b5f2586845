"""What a red check's output says of its surroundings."""

import re
from collections.abc import Set
from pathlib import Path

from runtime.base.secret_files import is_secret_file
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
_MISSING = re.compile(
    r"""(?:Cannot find (?:module|package)|No module named|Failed to resolve (?:import|entry for package)"""
    r"""|cannot load such file --|Could not find gem) ['"]?([@\w][\w@/.-]*)"""
    r"""|\b([\w-]+): (?:command )?not found|Command not found: ([\w-]+)"""
)
_NO_FILE = re.compile(
    r"Cannot find|No module named|Failed to resolve|ENOENT|No such file|not found|generate", re.I
)


def service_down(result: CheckResult, root: Path) -> str:
    """Empty unless it is a well-known one or the project's settings name it: a test's own server is code."""
    said = f"{result.stdout}\n{result.stderr}"
    if named := [name for pattern, name in _NO_SOCKET.items() if re.search(pattern, said)]:
        return named[0]
    if not (lines := _REFUSED.findall(said)):
        return ""
    files = [path for path in root.glob("*") if is_secret_file(path.name) or "compose" in path.name]
    settings = "\n".join(path.read_text(errors="replace") for path in files if path.is_file())
    configured = _written(settings) | {int(port) for port in re.findall(r"(\d{4,5}):\d", settings)}
    listening = {each.port for each in ports.sockets() if not each.peer}
    # Python's complaint names no port.
    wanted = {int(port) for port in re.findall(r"\b\d{4,5}\b", "\n".join(lines))} or _written(settings)
    for port in sorted(wanted & {*_SERVICES, *configured} - listening):
        return f"{_SERVICES.get(port, 'a service')} on port {port}"
    return ""


def missing_packages(result: CheckResult, own: Set[str]) -> list[str]:
    """`own` are the names of the project's files and folders, without their endings."""
    names = ("".join(found) for found in _MISSING.findall(f"{result.stdout}\n{result.stderr}"))
    tops = (re.match(r"@[^/]*/[^/]*|[^/.]*", name) for name in names)
    return sorted({top[0] for top in tops if top and top[0] not in own and not top[0].startswith("@/")})


def lacks_a_file(result: CheckResult) -> bool:
    return bool(_NO_FILE.search(f"{result.stdout}\n{result.stderr}"))


def _written(settings: str) -> set[int]:
    """The ports in the addresses of services, as opposed to the app's own."""
    return {int(port) for port in re.findall(r"\b(?!https?:)\w+://[^\s/]*:(\d{4,5})\b", settings)}
