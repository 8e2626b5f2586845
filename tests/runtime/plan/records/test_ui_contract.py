import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError
from runtime.plan.records import ui_edits
from runtime.plan.records.ui_catalog import FEATURES, FLOOR, PROFILES
from runtime.plan.records.ui_contract import CONTRACT, parse, read_contract
from runtime.plan.records.ui_rules import in_words
from tests.support.plans import contents, write


@pytest.fixture
def ui(imp):
    """The features that are on after a command."""

    def run(words, code=0):
        shown = imp("ui-contract", *shlex.split(words), "--json", code=code)
        return {each["feature"] for each in shown["features"] if each["enabled"]}

    return run


def test_each_profile_is_sound_and_keeps_the_floor(project, ui):
    on = {name: ui(f"init {name} --force") for name in PROFILES}
    assert on["enterprise-admin"] - on["operational-saas"] == {"data_table", "advanced_controls"}
    assert on["content"] == {"breadcrumb"} and not on["immersive-game"]
    assert all(rule in in_words(read_contract(project.root)) for rule in FLOOR.values())


def test_a_feature_brings_what_it_needs_and_a_plain_table_stays_plain(ui):
    ui("init custom")
    assert ui("capability kanban on") == {"kanban", "drag"}
    assert ui("capability kanban off") == {"drag"} and not ui("capability dragAndDrop off")
    assert ui("capability dataTables on") == {"data_table", "advanced_controls"}
    assert ui("capability advanced-controls off") == ui("capability data_table on") == {"data_table"}
    ui("capability data_table off")
    ui("rule advanced_controls not_applicable --reason 'ten rows'")
    assert ui("rule components.data_table required") == {"data_table"}


def test_a_waiver_has_a_reason_a_scope_and_a_name_and_can_be_ended(project, ui, imp):
    ui("init operational-saas")
    assert "theme" not in ui("waive theme --reason 'It is a dark game' --scope /play --by Tester")
    assert json.loads(contents(project.root)[CONTRACT])["rules"]["theme.user_switcher"] == {
        "status": "waived",
        "reason": "product_owner_exception",
        "waiver": {"approvedBy": "Tester", "scope": "/play"},
        "notes": "It is a dark game",
    }
    assert "theme is waived for /play" in imp("ui-contract", "show")
    assert "Waived for: /play. Reason: It is a dark game" in in_words(read_contract(project.root))
    assert "theme" in ui("rule theme required") and "Waived" not in in_words(read_contract(project.root))


def test_an_implementation_is_one_file_which_must_come_to_exist(project, ui, imp):
    ui("init enterprise-admin")
    ui("implement kanban src/board.tsx")  # off, so its file may wait
    ui("check")
    ui("implement data_table ./src/grid.tsx --package ag-grid")
    assert "src/grid.tsx, and there is no such file" in imp("ui-contract", "check", code=1)
    write(project.root, {"src/grid.tsx": ""})
    ui("check")
    said = in_words(read_contract(project.root))
    assert (
        "`src/grid.tsx`, built on `ag-grid`" in said
        and "board.tsx" not in said
        and "kanban (turned off)" in said
    )
    ui("implement data_table")
    assert "grid" not in contents(project.root)[CONTRACT]


@pytest.mark.parametrize(
    "words, cause",
    [
        ("init content", "--force replaces it"),
        ("capability theme off", "theme is required"),
        ("capability kanban on", "kanban is not applicable"),
        ("capability tables on", "has no tables"),
        ("rule theme not_applicable", "Say with --reason"),
        ("waive data_table --reason R --by B", "advanced_controls needs data_table"),
        ("waive theme --reason ' ' --by B", "reason is empty"),
        ("waive theme --reason R", "--by"),
        ("waive kanban --reason R --by B", "nothing to waive"),
        ("waive keyboard_access --reason R", "quality floor"),
        ("rule drag not_applicable --reason R", "quality floor"),
        ("implement theme --package next-themes", "name the project's file"),
        ("implement theme ../theme.ts", "no file of this project"),
        ("implement drag a.ts", "no surface"),
    ],
)
def test_a_change_that_would_contradict_is_refused(project, ui, words, cause, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    ui_edits.start(project, "enterprise-admin")
    ui_edits.set_rule(project, "kanban", "not_applicable", "No stages")
    before = contents(project.root)
    with pytest.raises(ImpError, match=cause):
        ui(words)
    assert contents(project.root) == before


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ('"required"', '"not_applicable"', "quality floor"),
        ('"dataTables": true', '"dataTables": false', "required, so dataTables cannot be false"),
        ('"kanban": false', '"kanban": true', "kanban needs dragAndDrop"),
        ('"kanban": false', '"kanban": "no"', "capabilities.kanban"),
        ('"kanban": false', '"kanbun": false', "kanban is missing"),
        ('"optional",\n      "reason": "profile', '"waived",\n      "reason": "profile', "a waiver"),
        ('"canonical"', '"custom"', "for each of its surfaces"),
        ('"schemaVersion": 3', '"schemaVersion": 4', "schemaVersion"),
        ('"rules": {', '"rules": {,', "Invalid JSON.*line"),
    ],
)
def test_a_contract_that_was_bent_by_hand_is_refused(project, old, new, cause):
    ui_edits.start(project, "enterprise-admin")
    with pytest.raises(ImpError, match=cause):
        parse(contents(project.root)[CONTRACT].replace(old, new, 1))


def test_an_older_contract_opens_and_keeps_what_imp_does_not_know(project, ui):
    ui("init content")
    old = {**json.loads(contents(project.root)[CONTRACT]), "schemaVersion": 1, "ours": [1]}
    del old["implementation"]
    old["rules"]["navigation.breadcrumb"]["condition"] = {"kind": "route_depth_greater_than", "value": 1}
    write(project.root, {CONTRACT: "\ufeff" + json.dumps(old)})
    assert ui("capability theme on") == {"breadcrumb", "theme"}
    new = json.loads(contents(project.root)[CONTRACT])
    assert (new["schemaVersion"], new["ours"], new["rules"]) == (3, [1], old["rules"])


def test_writers_at_once_lose_no_change(project):
    ui_edits.start(project, "custom")
    with ThreadPoolExecutor(7) as pool:
        list(pool.map(lambda name: ui_edits.switch(project, name, True), FEATURES))
    assert all(read_contract(project.root).capabilities.values())


CHANGES = st.one_of(
    st.tuples(st.just(ui_edits.switch), st.booleans()),
    st.tuples(
        st.just(ui_edits.set_rule), st.sampled_from(["required", "optional", "not_applicable"]), st.just("R")
    ),
    st.just((ui_edits.waive, "R", "S", "B")),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.sampled_from(list(PROFILES)), st.lists(st.tuples(st.sampled_from(list(FEATURES)), CHANGES), max_size=8)
)
def test_any_change_is_made_or_refused_in_its_own_words(project, profile, changes):
    ui_edits.start(project, profile, force=True)
    for name, (change, *arguments) in changes:
        try:
            change(project, name, *arguments)
        except ImpError as error:
            assert "cannot be used" not in str(error)
    assert read_contract(project.root).profile == profile
