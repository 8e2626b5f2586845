"""Code that runs inside or around a project's test runner, and never in imp's own process.

The first runner in a line of processes takes the variable IMP_TEST_REPORTS out of its environment, so
that runners started by its tests stay silent. It writes `TIME-PID.jsonl` into the folder named there:

    {"runner": "pytest", "path": "/its/folder/or/file"}
    {"argv": ["/bin/python", "-m", "pytest"], "cwd": "/its/folder", "env": {"TZ": "UTC"}}
    {"in_turn": true}
    {"path": "/a/file/or/a package", "names": ["Suite", "name"], "status": "passed"}
    {"path": "/a/file", "names": ["name"], "status": "failed", "cause": "assertion"}
    {"finished": true}

The line with `argv` says how to start the runner again, and may be missing. So may `in_turn`, which says
that each file of tests ends before the next begins.
A runner that speaks TAP may give pieces of that instead of cases, as `{"tap": "ok 1\\n"}`.

A failure's `cause` is `assertion`, `set-up` or the name of an error. It is left out where it is not known.
The last `finished` counts, and without one the runner died. A reporter imports only its language's standard
library, since it runs on the project's interpreter or on a bare one.
"""
