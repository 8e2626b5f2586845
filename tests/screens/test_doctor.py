import asyncio

from runtime.setup.install.answers import Answers
from runtime.setup.install.apply import apply_install
from runtime.setup.install.steps import plan_install
from tests.support.machine import Harness, Machine


async def test_the_doctor_opens_over_a_tab_and_restores_once_asked(cockpit, repo, monkeypatch):
    Harness(monkeypatch)
    Machine(repo.out).enter(monkeypatch).add_imp()
    install = await asyncio.to_thread(plan_install, Answers(root=repo.root, harness=["pi"]), {})
    await apply_install(install.answers, install.steps)
    note = repo.root / ".pi/prompts/note.md"
    note.unlink()
    async with cockpit(repo.project, (100, 30)) as user:
        await user.see("exclamation_mark")
        assert "note.md. Run `imp fix`." in await user.wait_for("Doctor: ! 1 warning")
        await user.see("F")
        await user.wait_for("create  .pi/prompts/note.md")
        assert not note.exists()
        await user.see("y")
        await user.wait_for("no errors or warnings")
        assert note.exists() and "Doctor" not in await user.see("escape")
