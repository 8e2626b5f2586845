import json
from contextlib import ExitStack
from functools import partial

import pytest
from click.testing import CliRunner

from imp_tui.cli import imp as group
from runtime.base.errors import ImpError, UsageError
from runtime.setup.account import device, registry
from runtime.setup.account.logins import Logins, logins_file, save_token
from tests.support.json_server import web_server
from tests.support.vendors import key

TOKEN = key("tok_")
APPROVED = {"status": "approved", "access_token": TOKEN}


class Registry:
    def __init__(self):
        self.polls, self.seen, self.forced = [APPROVED], [], None

    def answer(self, request):
        self.seen.append(request)
        if self.forced:
            return self.forced
        match request.line.replace("/api/cli/", ""), request.headers["Authorization"] == f"Bearer {TOKEN}":
            case "POST device/start", _ if request.body["label"]:
                code = {"device_code": "d1", "user_code": "AB-12", "interval": 2}
                return 200, {**code, "verification_uri": f"{self.url}/cli"}
            case "POST device/poll", _ if request.body == {"device_code": "d1"}:
                return 200, self.polls.pop(0) if self.polls else {"status": "pending"}
            case _, False:
                return 401, {"error": "missing_token"}
            case "GET verify" | "POST logout", _:
                return 200, {"user": {"name": "Tester\x1b[2J"}}
            case "GET template/shop", _:
                return 200, json.dumps(request.query).encode()
        return 404, {}


@pytest.fixture
def registries(monkeypatch):
    for name in ("IMPACTUS_API", "IMPACTUS_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:
        found = [Registry(), Registry()]
        for each in found:
            each.url = stack.enter_context(web_server(each.answer))
        yield found


@pytest.fixture
def server(registries):
    return registries[0]


def imp(*args):
    return CliRunner().invoke(group, args, standalone_mode=False, catch_exceptions=False)


def test_login_whoami_and_logout(server, monkeypatch):
    pauses = []
    monkeypatch.setattr(device, "wait", partial(device.wait, sleep=pauses.append))
    server.polls = [{}, {"status": "slow_down"}, {"status": "pending"}, APPROVED]
    said = imp("login", "--api", server.url.upper() + "/").output
    assert "AB-12" in said and "Signed in" in said and TOKEN not in said and pauses == [2, 2, 7, 7]
    assert logins_file().stat().st_mode & 0o777 == 0o600
    assert f"{server.url} as Tester. " in imp("whoami").output
    assert json.loads(imp("logout", "--json").stdout) == {"api": server.url, "revoked": True}
    assert server.seen[-1].line == "POST /api/cli/logout" and TOKEN not in logins_file().read_text()
    with pytest.raises(ImpError, match="imp login --api URL"):
        imp("whoami")
    with pytest.raises(UsageError, match="No registry is built in"):
        imp("login")


@pytest.mark.parametrize(
    ("polls", "cause"),
    [
        ([{"status": "denied"}], "denied"),
        ([{"status": "expired"}], "expired"),
        ([{"status": "approved"}], "no usable token"),
        ([], "expired"),
    ],
)
def test_a_login_that_is_not_approved_keeps_the_old_token(server, polls, cause):
    save_token(server.url, "old")
    server.polls, code = polls, device.begin(server.url).model_copy(update={"expires_in": 4})
    with pytest.raises(ImpError, match=cause):
        device.wait(server.url, code, lambda _: None)
    assert Logins.read().tokens == {server.url: "old"}


def test_only_the_registrys_own_refusal_deletes_a_token(server):
    save_token(server.url, TOKEN)
    for server.forced, cause in [
        ((503, {}), "still saved"),
        ((200, b"<html>"), "still saved"),
        ((403, {}), "inactive"),
    ]:
        with pytest.raises(ImpError, match=cause):
            registry.whoami(server.url)
    with web_server(None) as gone:
        save_token(gone, TOKEN)
    with pytest.raises(ImpError, match=r"could not be reached.*still saved"):
        registry.whoami(gone)
    server.forced = (401, {})
    with pytest.raises(ImpError, match="expired or was revoked"):
        registry.whoami(server.url)
    assert Logins.read().tokens == {gone: TOKEN}
    assert "did not confirm" in imp("logout").output and Logins.read().tokens == {}


def test_a_bad_token_in_the_environment_fails_though_a_good_one_is_saved(server, monkeypatch, tmp_path):
    save_token(server.url, TOKEN)
    monkeypatch.setenv("IMPACTUS_TOKEN", "wrong")
    with pytest.raises(ImpError, match="refused IMPACTUS_TOKEN"):
        registry.download_template(server.url, "shop", "", tmp_path)
    with pytest.raises(UsageError, match="Name its registry"):
        imp("whoami")
    assert Logins.read().tokens == {server.url: TOKEN}


def test_a_token_goes_only_to_its_own_registry(registries, monkeypatch, tmp_path):
    own, other = registries
    save_token(own.url, TOKEN)
    own.forced, other.forced = (302, b"", ("Location", f"{other.url}/file")), (200, b"tarball")
    assert registry.download_template(own.url, "shop", "", tmp_path).read_bytes() == b"tarball"
    other.forced = (401, {})
    with pytest.raises(ImpError, match="still saved"):
        registry.download_template(own.url, "shop", "", tmp_path)
    monkeypatch.setenv("IMPACTUS_API", own.url)
    monkeypatch.setenv("IMPACTUS_TOKEN", TOKEN)
    with pytest.raises(ImpError, match="imp login"):
        registry.download_template(other.url, "shop", "", tmp_path)
    assert [request.headers["Authorization"] for request in other.seen] == [None] * 3


@pytest.mark.parametrize("api", ["http://registry.example", "https://me:pw@registry.example", "registry", ""])
def test_an_address_that_would_give_the_token_away_is_refused(api):
    with pytest.raises(UsageError):
        registry.address(api)


def test_a_download_is_whole_or_absent(server, monkeypatch, tmp_path):
    save_token(server.url, TOKEN)
    for name, cause in [("other", "no template `other`"), ("../verify", "no template id")]:
        with pytest.raises(ImpError, match=cause):
            registry.download_template(server.url, name, "", tmp_path)
    with monkeypatch.context() as patch, pytest.raises(ImpError, match="the limit"):
        patch.setattr(registry, "LARGEST_TEMPLATE", 1)
        registry.download_template(server.url, "shop", "", tmp_path)
    assert list(tmp_path.iterdir()) == []
    file = registry.download_template(server.url, "shop", "v2/a&b", tmp_path)
    assert json.loads(file.read_bytes()) == {"ref": ["v2/a&b"]}
