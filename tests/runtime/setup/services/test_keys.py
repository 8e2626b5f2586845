import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.base.errors import ImpError, UsageError
from runtime.git.command import Git
from runtime.setup.services import envfile
from runtime.setup.services.keys import read_keys
from tests.support.vendors import SECRETS, key, make_app

STRIPE, ASAAS = SECRETS["STRIPE_SECRET_KEY"], SECRETS["ASAAS_API_KEY"]
CLEAN = f"STRIPE_SECRET_KEY={STRIPE}\nASAAS_API_KEY={ASAAS}\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.encode("utf-16"),
        f"My keys, é\n\n```\n{CLEAN}```\nRESEND_API_KEY=\nSTRIPE_PRICE_ID=price_...".encode(),
        f"export stripe_secret_key = \"{STRIPE}\" # test\nASAAS_API_KEY='\\{ASAAS}'".encode(),
    ],
    ids=["windows", "old mac", "powershell", "pasted", "shell"],
)
def test_a_file_of_keys_reads_however_it_was_saved(tmp_path, content):
    (tmp_path / "keys").write_bytes(content)
    assert read_keys(tmp_path / "keys") == ({"STRIPE_SECRET_KEY": STRIPE, "ASAAS_API_KEY": ASAAS}, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"STRIPE_SECRET_KEY={key('sk_live_')}", "live key"),
        (f"VITE_CLERK_PUBLISHABLE_KEY={key('pk_live_')}", "live key"),
        (f"ASAAS_API_KEY={key('$aact_prod_')}", "live key"),
        (f"RESEND_API_KEY={key('phc_')}", "should be re_…"),
        (f"NEXT_PUBLIC_STRIPE_SECRET_KEY={key('sk_test_')}", "no NAME=value line"),
        (f"RESEND_API_KEY={key('re_')}\nRESEND_API_KEY={key('re_', 'b')}", "RESEND_API_KEY twice"),
        (f"{CLEAN}RESEND_API_KEY='{key('re_')}", "Line 3"),
        (key("", length=200_000), "over 100 KB"),
    ],
    ids=range(8),
)
def test_a_bad_key_is_refused_without_being_repeated(tmp_path, line, cause):
    (tmp_path / "keys").write_text(line)
    with pytest.raises(UsageError, match=cause) as refusal:
        read_keys(tmp_path / "keys")
    assert "Q7w" not in str(refusal.value)


def test_an_unknown_name_is_told_and_a_key_in_place_of_the_file_is_not(tmp_path):
    (tmp_path / "keys").write_text(f"{CLEAN}STRIPE_KEY=1\n{key('')}==\n")
    assert read_keys(tmp_path / "keys")[1] == ["No service takes STRIPE_KEY, (a line), so that was left out."]
    with pytest.raises(UsageError, match="takes a file") as refusal:
        read_keys(tmp_path / STRIPE)
    assert STRIPE not in str(refusal.value)


def test_env_local_keeps_all_else_and_stays_out_of_git(tmp_path):
    root = make_app(tmp_path / "shop")
    (file := root / ".env.local").write_bytes(b'\xef\xbb\xbf# caf\xe9\r\n\r\nA=old\r\nB=\r\nC="x\r\nA=y"')
    envfile.write(root, {"A": "new", "B": "$b c"})  # Next.js would expand $b
    assert file.read_bytes() == (
        b"\xef\xbb\xbf# caf\xe9\r\n\r\n# A=old\r\nC=\"x\r\nA=y\"\r\nA=new\r\nB='\\$b c'\r\n"
    )
    assert ".env.local" not in Git(root)("status", "--porcelain")
    Git(root)("add", "--force", ".env.local")
    with pytest.raises(ImpError, match="git rm --cached"):
        envfile.write(root, {"A": "newer"})
    file.unlink()
    file.symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ImpError, match="leads out of the project"):
        envfile.write(root, {"A": "newer"})


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from("ABC"), st.text('aé $#"=&{', max_size=8).map("v{}v".format)))
def test_what_is_written_reads_back(tmp_path, values):
    before = envfile.read(tmp_path)
    envfile.write(tmp_path, values)
    assert envfile.read(tmp_path) == before | values
