import pytest

from tests.support.vendors import vendors_in


@pytest.fixture(autouse=True)
def vendors(tmp_path, monkeypatch, home):
    with vendors_in(tmp_path, monkeypatch) as found:
        yield found
