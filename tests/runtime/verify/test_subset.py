from runtime.verify.runners.launch import Launch
from runtime.verify.runners.results import CheckResult
from runtime.verify.subset import Subset


def test_more_files_than_a_command_can_name_are_left_to_the_whole_suite():
    files = [f"tests/{'deep/' * 20}test_{number}.py" for number in range(2000)]
    launch = Launch("pytest", ("pytest",), "/p", "/p", {}, frozenset(files))
    whole = CheckResult("test", "pytest", 0, 1, "", "", launches=[launch])
    assert Subset(None, "", whole, set(files[:100])).can_run
    assert not Subset(None, "", whole, set(files[:1500])).can_run
