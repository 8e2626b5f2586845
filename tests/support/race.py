"""Scripted entrants."""


def models(count):
    return [word for number in range(1, count + 1) for word in ("--race", f"m{number}")]


def by_entrant(*scenes):
    cases = "\n".join(f"*-{number})\n{scene}\n;;" for number, scene in enumerate(scenes, 1))
    return f'case "$FIA_FDA_RUN" in\n{cases}\nesac'
