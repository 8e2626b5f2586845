"""Large folders of packages are shared with the checkout, and behave as a copy does."""

import os

import pytest

from tests.support.packages import stack
from tests.support.project import APPROVE, put
from tests.support.tools import need

pytestmark = pytest.mark.slow


def make_large(box, path):
    box.write({path: ""})
    os.truncate(box.root / path, 51_000_000)


def copies(box):
    """Outside the sandbox, a shared folder lacks the large file."""
    return list(box.home.glob("imp-workspaces/*/*/tree/project/*/*/large"))


@pytest.mark.confined("bubblewrap", "not-root")
def test_no_change_to_shared_packages_reaches_the_checks_or_the_checkout(box):
    files = {f"node_modules/{name}/index": "real\n" for name in ("patched", "gone", "remade", ".cache")}
    box.write(files | {"node_modules/tool/cli": "#!/bin/sh\ncat node_modules/own/b.txt\n"})
    box.sh("cd node_modules; chmod +x tool/cli; mkdir .bin; ln -s ../tool/cli .bin/tool; ln -s .. own")
    make_large(box, "node_modules/tool/large")
    test = (
        "set -e; tool >> $OUT/seen; cd node_modules; test ! -e added -a ! -e .cache/index;"
        "test -s tool/large; for each in patched gone remade; do grep real $each/index; done;"
        "mkdir -p .cache; echo >> .cache/uses; cp .cache/uses $OUT"
    )
    service = "grep real node_modules/gone/index && echo > node_modules/by-service"
    box.roster(checks={"test": test, "services": service})
    mess = "echo x > patched/index; rm -r gone remade; mkdir remade added; touch added/index"
    box.commit().agent(build=f"set -e; echo new > b.txt; cd node_modules; {mess}; grep x patched/index")
    before = box.everything()
    box.run("--no-land", outcome="not_landed")
    assert box.calls == ["build"] and (box.out / "seen").read_text().split() == ["b", "new"]
    assert all(f"node_modules/{name}" in box.notes() for name in ("added", "gone", "patched/index"))
    assert (box.out / "uses").read_text() == "\n\n" and not copies(box)

    box.imp("shell", box.id, "--", "sh", "-c", "grep real node_modules/gone/index && rm -r node_modules/gone")
    assert copies(box) and box.json("gc")["workspaces"] and not copies(box)
    after = box.everything()
    assert all(after[path] == before[path] for path in before if path.startswith("node_modules"))


@pytest.mark.confined("bubblewrap")
def test_a_check_that_an_overlay_refuses_gets_a_copy(box):
    make_large(box, "node_modules/tool/large")
    box.roster(checks={"test": "test -s node_modules/tool/large && mv node_modules x && mv x node_modules"})
    box.commit().run()
    assert box.calls == ["build"] and "with a copy of the packages" in str(box.events("tool_call"))


@pytest.mark.confined("bubblewrap")
def test_npm_installs_over_shared_packages_and_imps_install_is_shared_in_turn(empty):
    box, tools = empty, stack(empty, "npm")
    large = "truncate -s 51M node_modules/one/large"
    box.roster(checks={"test": f"{tools.test} && test -s node_modules/one/large"})
    box.write(tools.declare("one") | tools.use("one"))
    box.sh(f"npm pkg set scripts.postinstall='{large}'; npm install")
    two = tools.declare("two")["package.json"].split('"')[-2]
    build = f"npm install {two} && npm ci && {put(tools.use('one', 'two'))} && {tools.test} || exit 1"
    box.commit().agent(build=build, test_review=APPROVE)
    box.run()
    assert "fix_1" not in box.calls and not (box.root / "node_modules/two").exists() and not copies(box)


def test_packages_are_copied_where_a_server_outside_the_sandbox_may_read_them(box):
    need("node")
    make_large(box, "node_modules/tool/large")
    box.write({"turbo.json": "{}"})
    box.commit().run()
    assert copies(box)
