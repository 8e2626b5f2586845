"""A scripted agent for the `command` engine: `actor.py SCRIPT.json`. It runs by path and imports no imp.

The script maps phase names, or patterns, to what the agent does there. `build 03` is for that task alone.
"""

import json
import os
import re
import sys
import time
from fnmatch import fnmatch
from pathlib import Path
from typing import Any


def main(script: str) -> None:
    task = re.search(rb"^# Task (\d+)", sys.stdin.buffer.read(), re.MULTILINE)
    cues = [os.environ["FIA_PHASE"], f"{os.environ['FIA_PHASE']} {task[1].decode() if task else ''}"]
    scenes = json.loads(Path(script).read_bytes())
    scene: dict[str, Any] = next(
        (scenes[name] for name in scenes if any(fnmatch(cue, name) for cue in cues)), {}
    )
    time.sleep(scene.get("seconds", 0))
    for name, content in scene.get("files", {}).items():
        if content is None:
            Path(name).unlink(missing_ok=True)
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content, encoding="utf-8")
    for name, content in scene.get("append", {}).items():
        with open(name, "a", encoding="utf-8") as file:
            file.write(content)
    if brief := scene.get("tick"):
        Path(brief).write_bytes(Path(brief).read_bytes().replace(b"- [ ]", b"- [x]"))
    sys.stdout.write(json.dumps({"status": "success", **scene.get("report", {})}))


if __name__ == "__main__":
    main(sys.argv[1])
