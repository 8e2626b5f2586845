import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.base import secret_files
from runtime.base.secrets import MASK, Masker
from tests.support.keys import noise


@given(secret=st.text(alphabet='ABCxyz019"\\é$#/', min_size=8, max_size=40), around=st.text(alphabet=" .\n"))
def test_a_secret_is_masked_as_text_and_inside_json(tmp_path_factory, secret, around):
    mask = Masker(tmp_path_factory.getbasetemp() / "none", {"MY_TOKEN": f"s{secret}"})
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


SAVED = {
    ".npmrc": "@acme:registry=https://npm.acme.dev/\n//npm.acme.dev/:_authToken=%s\n",
    "apps/worker/.dev.vars": 'SIGNING="%s"\n',
    "deploy/prod.env": "export DATABASE_URL=postgres://app:%s@db.acme.dev/app\n",
    "config/secrets.yml": "production:\n  secret_key_base: %s # rotate\n",
    "config/Secrets.YAML": "token: >\n  %s\n",
    "a/b/c/service-account.json": '{"type": "service_account", "nested": [{"clientSecret": "%s"}]}',
    "credentials.json": '{\n"password": "%s",\n',
    ".streamlit/secrets.toml": "[db]\npassword = '%s'\n",
    "infra/prod.tfvars": 'db_password = "%s"\n',
    "config/master.key": "%s",
    ".netrc": "machine acme.dev login me password %s\n",
    ".pgpass": "db:5432:app:me:%s\n",
    ".git-credentials": "https://me:%s@acme.dev\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAVED)
def test_the_usual_secret_files_in_any_folder(tmp_path, name, encoding):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(SAVED[name] % noise(24), encoding, newline="\r\n")
    said = Masker(tmp_path, {}).text(f"production service_account acme.dev {noise(24)}")
    assert said == f"production service_account acme.dev {MASK}"


def test_names_paths_and_ports_are_no_secrets(tmp_path):
    settings = {
        "APP_NAME": "Tidewater",
        "BRAND": "TidewaterLabs2024",
        "CITY": "Düsseldorf-Süd",
        "MODULE_DIR": "src/price",
        "ENTRY": "src/price/index.js",
        "KEY_FILE": "certs/server",
        "GOOGLE_APPLICATION_CREDENTIALS": "./keys/robot.json",
        "SITE": "https://shop.tidewater.dev/checkout",
        "AUTH_TOKEN_URL": "https://login.tidewater.dev/oauth2/token",
        "SUPPORT": "support@tidewater.dev",
        "LLM": "claude-sonnet-4-20250514",
        "LISTEN": "0.0.0.0:8080",
        "SORT_KEY": "created_at",
        "POSTGRES_PASSWORD": "postgres",
        "TOKEN": "${NPM_TOKEN}",
    }
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    said = " ".join(settings.values())
    assert Masker(tmp_path, {}).text(said) == said


@given(name=st.sampled_from(list(SAVED)), content=st.binary() | st.text("ab=:\"'\\ \n#{[-").map(str.encode))
def test_any_content_can_be_read(name, content):
    found = secret_files.settings(name.rpartition("/")[2], content)
    assert all(isinstance(each, str) for setting in found for each in setting)
