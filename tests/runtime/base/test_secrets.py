import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base.secrets import MASK, Masker


@given(secret=st.text(alphabet='ABCxyz019"\\é$#/', min_size=8, max_size=40), around=st.text(alphabet=" .\n"))
def test_a_secret_is_masked_as_text_and_inside_json(tmp_path_factory, secret, around):
    mask = Masker(tmp_path_factory.getbasetemp(), {"MY_TOKEN": f"s{secret}"})
    said = f"{around}s{secret}{around}"
    assert mask({"a": [said]}) == {"a": [f"{around}{MASK}{around}"]}
    assert json.loads(mask.text(json.dumps(said))) == f"{around}{MASK}{around}"


@pytest.mark.parametrize(
    "content",
    ["DB=Tr0ub4dor&3\n", "\ufeffDB=Tr0ub4dor&3\r\n", "# mine\n\nexport DB = 'Tr0ub4dor&3' # note\n"],
)
def test_env_files_as_people_save_them(tmp_path, content):
    (tmp_path / ".env.local").write_bytes(content.encode())
    assert Masker(tmp_path, {}).text("it is Tr0ub4dor&3.") == f"it is {MASK}."


def test_settings_and_templates_are_left_readable(tmp_path):
    (tmp_path / ".env").write_text("NODE_ENV=production\nPORT=3000\nURL=http://localhost:3000\n")
    (tmp_path / ".env.example").write_text("API_KEY=your-key-here\n")
    said = "production 3000 http://localhost:3000 your-key-here task-management-for-everyone-here"
    assert Masker(tmp_path, {}).text(said) == said


@pytest.mark.parametrize(
    "key", ["sk-ant-" + "a1" * 20, "ghp_" + "b" * 36, "AKIA" + "C" * 16, "whsec_" + "d+/" * 9]
)
def test_well_known_shapes_need_no_file(tmp_path, key):
    assert Masker(tmp_path, {}).text(f"key={key};") == f"key={MASK};"
    assert Masker(tmp_path, {}).text(json.dumps(f"a\n{key}")) == json.dumps(f"a\n{MASK}")
