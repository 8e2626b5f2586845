import pytest

from runtime.project import Project


@pytest.fixture
def project_with(tmp_path):
    def write(roster, **files):
        project = Project(tmp_path)
        project.roster.parent.mkdir(exist_ok=True)
        project.roster.write_bytes(roster if isinstance(roster, bytes) else roster.encode())
        for name, content in files.items():
            (tmp_path / f"{name}.md").write_bytes(content)
        return project

    return write
