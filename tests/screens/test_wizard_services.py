import json

import pytest
from click.testing import CliRunner

from imp_tui.cli.init import init
from runtime.setup.install.services import SetUp
from runtime.setup.services import envfile
from tests.screens.test_wizard import machine, see, wizard  # noqa: F401
from tests.support.vendors import CLERK_KEYS, NEON_URL, vendors_in


@pytest.fixture
def vendors(tmp_path, monkeypatch, machine):  # noqa: F811
    with vendors_in(tmp_path, monkeypatch) as found:
        yield found


def imp_init(*args):
    return CliRunner().invoke(init, [*map(str, args), "--yes", "--json"], standalone_mode=False)


def test_yes_alone_sets_nothing_up_and_a_broken_off_install_makes_nothing_twice(
    tmp_path, vendors, monkeypatch
):
    root, file, do = tmp_path / "shop", tmp_path / "keys", SetUp.do
    assert imp_init(root, "--stack", "backend=hono,db=neon,auth=clerk,deploy=vercel").return_value == 0
    assert "never pushes or deploys" in str(imp_init(root, "--services", "vercel").exception)
    assert vendors.cli.calls == [] and not any(vendors.held.values())

    async def killed_after_neon(action, job):
        await do(action, job)
        if action.subject.endswith("neon"):
            raise SystemExit

    file.write_text("".join(f"{name}={value}\n" for name, value in CLERK_KEYS.items()))
    with monkeypatch.context() as patch:
        patch.setattr(SetUp, "do", killed_after_neon)
        imp_init(root, "--services", "clerk,neon,resend", "--keys", file)
    secret = CLERK_KEYS["CLERK_SECRET_KEY"]
    assert not [path for path in root.glob("imp/**/*") if path.is_file() and secret in path.read_text()]
    warnings = " ".join(json.loads(imp_init(root).stdout)["warnings"])
    assert "Then run `imp services resend`" in warnings and "NEON_CLAIM_URL" in warnings
    assert envfile.read(root)["CLERK_SECRET_KEY"] == secret and len(vendors.held["Neon"]) == 1


async def test_the_wizard_takes_a_key_and_writes_it_only_after_the_review(tmp_path, vendors):
    root = tmp_path / "shop"
    async with wizard(root, stack={"backend": "hono", "database": "neon", "deploy": "vercel"}) as pilot:
        assert "Vercel" not in await see(pilot, "[Services]")
        await see(pilot, "e")
        pilot.app.focused.value = NEON_URL
        assert "[x] Neon" in await see(pilot, "enter")
        review = await see(pilot, "[Review]")
        assert "imp services neon" in review and "npg_" not in review and not root.exists()
        assert "is set up" in await see(pilot, "enter")
    assert envfile.read(root) == {"DATABASE_URL": NEON_URL} and vendors.held["Neon"] == []
