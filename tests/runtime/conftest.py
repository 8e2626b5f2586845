import subprocess

import pytest

from runtime.git.command import Git
from runtime.git.trees import Trees
from runtime.suite import files as test_files


class Repository(Trees):
    def pair(self, start, edits):
        """The trees before and after, from texts by path. None removes a file."""
        before = self._with(self.empty, start)
        return before, self._with(before, edits)

    def judge(self, start, edits, command="pytest", prefix="."):
        return test_files.TestFiles(self, prefix, *self.pair(start, edits), command)

    def texts(self, tree):
        return {path: content.decode() for path, content in self.contents(self.entries(tree)).items()}

    def _with(self, tree, files):
        entries = {path: None if text is None else self.write(text.encode()) for path, text in files.items()}
        return self.edit(tree, entries)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return Repository(Git(folder))
