"""The replay's one agent: `python replay_agent.py JOB`. It needs only the standard library.

JOB holds `job.json`, and in `files/` the project as the commit leaves it.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path


def build(folder):
    job = json.loads((folder / "job.json").read_text())
    for name in job["changed"]:  # all go first, since a file may give way to a folder
        if os.path.islink(name) or os.path.isfile(name):
            os.unlink(name)
            for parent in Path(name).parents[:-1]:
                if not os.listdir(parent):
                    parent.rmdir()
    for name in job["changed"]:
        if (source := folder / "files" / name).is_symlink() or source.is_file():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, name, follow_symlinks=False)
    report = {"summary": job["subject"], "commit_message": job["subject"], "changed_files": job["changed"]}
    if job["install"] and subprocess.run(job["install"], shell=True, stdout=sys.stderr).returncode:
        return {**report, "status": "fail", "summary": f"`{job['install']}` failed."}
    return report


if __name__ == "__main__":
    sys.stdin.read()
    answer = {"summary": "Nothing to change.", "approved": True}
    if os.environ["FIA_PHASE"] == "build":
        answer = build(Path(sys.argv[1]))
    print(json.dumps({"status": "success", **answer}))
