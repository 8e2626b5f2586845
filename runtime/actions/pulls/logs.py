"""Reading a failed check's log."""

import re

from runtime.base import text

_AROUND, _TAIL, _LONGEST = 6, 30, 12_000
_STAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?")
_FAULT = re.compile(r"(?i)error|\bfail|\bassert|\bpanic|exception|traceback|^not ok|^E {2,}|[✗✖×]")
# Only what a runner says of itself. A test may well print a refused connection or a time-out.
_OWN_FAULT = re.compile(
    r"(?i)runner has received a shutdown signal|lost communication with the server"
    r"|job failed \(system failure\)|job was not (?:started|acquired)|toomanyrequests: |failed to pull image"
    r"|fatal: unable to access 'http|failed to download action|cannot connect to the docker daemon"
)


def useful_part(log: str) -> str:
    """The lines around each fault, and the end."""
    lines = [
        text.shorten(_STAMP.sub("", line), 1000) for line in text.printable(log[-5_000_000:]).split("\n")
    ]
    kept = set(range(len(lines) - _TAIL, len(lines)))
    for number, line in enumerate(lines):
        if _FAULT.search(line):
            kept.update(range(number - _AROUND, number + _AROUND + 1))
    shown = [
        line if number in kept else "[…]"
        for number, line in enumerate(lines)
        if number in kept or number + 1 in kept
    ]
    return text.shorten("\n".join(shown).strip(), _LONGEST)


def is_own_fault(log: str) -> bool:
    """Whether the CI failed, and not the code. What it got over earlier does not count."""
    return bool(_OWN_FAULT.search("\n".join(log.rstrip().split("\n")[-_TAIL:])))
