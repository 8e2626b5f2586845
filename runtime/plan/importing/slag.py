"""slag's PLAN.md: one `(ingot :key value …)` for each task."""

import re

from runtime.plan.importing.items import Item, Listing, Unreadable, line_at
from runtime.plan.values import Status

BLUEPRINT = "BLUEPRINT.md"
INGOT = re.compile(r"(?im)^[ \t]*\(ingot\b")

_FIELD = re.compile(r'\s*:([\w-]+)\s+(?:"((?:[^"\\]|\\.)*+)"|([^\s()"]+))', re.DOTALL)
_END = re.compile(r"\s*\)")
# slag queues an interrupted task again, and a goal gives a failed one new attempts.
_STATUSES: dict[str, Status] = {"ore": "pending", "molten": "pending", "cracked": "pending", "forged": "done"}
_SKILLS = {"default": "", "web": "It calls for the skill `web`: try the result in a browser."}


def read_slag(document: str) -> Listing:
    header = re.search(r"(?m)^;; CRUCIBLE.*", document)  # its date differs from plan to plan
    listing = Listing("slag", [], " ".join(header[0].split()) if header else "")
    at, line, wave, was_solo = 0, 1, 0, False
    while start := INGOT.search(document, at):
        line += document.count("\n", at, start.start())
        at, fields, place = start.end(), {}, f"line {line}"
        while found := _FIELD.match(document, at):
            at, fields[found[1].lower()] = (
                found.end(),
                re.sub(r'\\(["\\])', r"\1", found[2] or found[3] or ""),
            )
        if not _END.match(document, at):
            problem = "Expected `:name value` or `)`. Look for a quote that is open, or not escaped."
            raise Unreadable(line_at(document, at), problem)
        line += document.count("\n", start.start(), at)
        is_solo = fields.get("solo", "t").lower() == "t"
        wave += not (is_solo and was_solo)
        was_solo = is_solo
        listing.items.append(_item(fields, place, wave))
    return listing


def _item(fields: dict[str, str], place: str, wave: int) -> Item:
    status, seconds = fields.get("status", "ore").lower(), fields.get("budget", "0")
    if status not in _STATUSES:
        raise Unreadable(place, f"“{status}” is not a status. Write one of {', '.join(_STATUSES)}.")
    if not re.fullmatch(r"[0-9]{1,7}", seconds):
        raise Unreadable(place, "Write :budget as a whole number of seconds.")
    if not re.fullmatch(r"[0-9]{1,2}", retries := fields.get("max", "0")):
        raise Unreadable(place, "Write :max as a whole number below 100.")
    skill = fields.get("skill", "default").lower()
    return Item(
        fields.get("id", ""),
        place,
        fields.get("work", ""),
        _STATUSES[status],
        details=[_SKILLS.get(skill, f"It calls for the skill `{skill}`.")],
        retries=int(retries) or None,
        proof=fields.get("proof", ""),
        complexity=f"{fields['grade']} of 5" if "grade" in fields else "",
        budget=round(int(seconds) / 60, 2) or None,
        wave=wave,
    )
