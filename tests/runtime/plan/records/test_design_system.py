import pytest

from runtime.base.assets import ASSETS
from runtime.config.harness import stamp
from runtime.plan.records import registry, sign_ins
from runtime.plan.records.registry import Files
from tests.support.machine import write

TABLE = """\ufeff# Components\r\n\r\n**page:** `kit.tsx`, `more.tsx`\r\n\r\n<!-- registry:start -->\r
| Component | Category | Origin | File | Install | URL | Status | Role | When to use |\r
|---|---|---|---|---|---|---|---|---|\r
| Date picker (range) | forms | custom | `kit.tsx` | — | — | installed | default | A day |\r
| Board | lists | custom | — | — | — | planned | default | Stages |\r
<!-- registry:end -->\r
"""


def test_the_starter_is_in_step():
    files = Files.at(ASSETS / "starter")
    assert registry.page_files(files) and registry.installed(files) and not registry.component_problems(files)


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        ("<DatePicker />", ""),
        ("<h2>date picker</h2>", ""),
        ("<date-picker>", ""),
        (
            'import {\n  DatePicker,\n} from "./date-picker";\n// DatePicker\n{/* DatePicker */}',
            "has no card",
        ),
        ("<BigDatePicker />", "has no card"),
        (None, "more.tsx, is missing"),
    ],
)
def test_an_installed_component_must_be_on_the_page(tmp_path, page, fault):
    write(
        tmp_path, {registry.COMPONENTS: TABLE, "kit.tsx": "<main />", **({"more.tsx": page} if page else {})}
    )
    found = [problem.message for problem in registry.component_problems(Files.at(tmp_path))]
    assert len(found) == bool(fault) and fault in "".join(found)


def test_browser_tests_get_only_the_variables_of_listed_users(tmp_path):
    blank = stamp.scaffold()[sign_ins.CREDENTIALS]
    env = {".env": "TEST_USER_PASSWORD=old\nAPI_TOKEN=x\n", ".env.local": "TEST_USER_PASSWORD=new\r\n"}
    write(tmp_path, {sign_ins.CREDENTIALS: blank, **env})
    assert not sign_ins.listed(tmp_path) and not sign_ins.variables_of(tmp_path)
    write(
        tmp_path, {sign_ins.CREDENTIALS: blank + "| admin | a@example.com | `TEST_USER_PASSWORD` | seed |\n"}
    )
    assert "a@example.com" in sign_ins.listed(tmp_path)
    assert sign_ins.variables_of(tmp_path) == {"TEST_USER_PASSWORD": "new"}
