from runtime.plan.records.ui_catalog import FEATURES, FLOOR
from runtime.plan.records.ui_contract import CONTRACT
from tests.e2e.test_qa import qa, set_up
from tests.support.project import APPROVE, report


def agree(box):
    box.imp("ui-contract", "init", "operational-saas")
    box.imp("ui-contract", "waive", "theme", "--scope", "/play", "--reason", "It is dark")


def check_told(prompt):
    assert FEATURES["app_shell"].asks in prompt and FLOOR["quality.focus_visibility"] in prompt
    assert "Waived for: /play. Reason: It is dark" in prompt
    assert "kanban (turned off)" in prompt and FEATURES["kanban"].asks not in prompt


def test_qa_holds_both_agents_to_the_contract_even_one_that_git_ignores(box):
    set_up(box)
    box.write({CONTRACT: "{", ".git/info/exclude": "contract.json\n"})
    assert f"{CONTRACT} cannot be used" in qa(box, outcome="failed") and not box.calls
    box.write({CONTRACT: ""})
    agree(box)
    qa(box)
    check_told(box.prompt("author"))
    check_told(box.prompt("audit_1"))


def test_the_ui_gate_goes_by_the_contract_of_the_start_and_by_a_waiver_that_follows_its_refusal(box):
    agree(box)
    refuse = report(approved=False, blocking=["No shell"])
    box.commit().agent(
        build=f"echo x > App.tsx; sed -i s/play/everything/ {CONTRACT}",
        ui_check_2=APPROVE,
        ui_check=refuse,
        fix_ui=f"echo y > App.tsx; sed -i s/everything/play/ {CONTRACT}",
        ui_verify=refuse,
    )
    box.run(outcome="blocked_by_gate")
    check_told(box.prompt("ui_check"))
    box.imp("ui-contract", "waive", "app_shell", "--reason", "One page")
    box.attempt("resume", box.id)
    assert box.calls[5:] == ["ui_check_2"] and "Reason: One page" in box.prompt("ui_check_2")
