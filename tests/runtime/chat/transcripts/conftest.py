import pytest

from runtime.project import Project


@pytest.fixture
def project(tmp_path):
    (tmp_path / "my_app.v2").mkdir()
    return Project(tmp_path / "my_app.v2")
