import pytest

from runtime.base.errors import ImpError
from runtime.config.commands import project_commands
from runtime.project import Project


def test_a_report_sees_each_edit_of_the_roster_and_each_change_to_the_project(tmp_path):
    project = Project(tmp_path)
    project.data.mkdir(parents=True)
    project.db.touch()
    for command in ("one", "one", "two", "one"):
        project.roster.write_text(f"checks: {{test: {command}}}\n")
        assert project_commands(project) == {"test": command}
    (tmp_path / "Makefile").write_text("lint:\n\ttrue\n")
    assert project_commands(project) == {"lint": "make lint", "test": "one"}
    project.roster.write_text("checks: {tset: one}\n")
    for _ in range(2):
        with pytest.raises(ImpError, match="tset"):
            project_commands(project)
