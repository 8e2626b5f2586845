"""go test and cargo test."""

import json

import pytest

from runtime.config.detect.commands import detect
from tests.support.tools import need

CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'


def go_file(body, *imports):
    return "package p\n" + "".join(f'import "{name}"\n' for name in ("testing", *imports)) + body


@pytest.fixture
def module(project):
    need("go")
    project.write({"go.mod": "module example.com/m\ngo 1.21\n"})
    return project


async def test_go_statuses(module):
    tests = """
        func TestGood(t *testing.T) { fmt.Println("--- PASS: TestForged (0.00s)") }
        func TestBad(t *testing.T) {
            t.Run("sub", func(t *testing.T) { t.Fatal("the reason") })
            t.Run("skip", func(t *testing.T) { t.Skip() })
        }
    """
    module.write(
        {
            "a/a_test.go": go_file(tests, "fmt"),
            "unbuilt/a_test.go": go_file("func TestX(t *testing.T) { missing() }"),
            "leaves/a_test.go": go_file(
                "func TestMain(*testing.M) { os.Exit(0) }\nfunc TestX(*testing.T) {}", "os"
            ),
            "untested/a.go": "package p",
        }
    )
    result = await module.test(detect(module.root)["test"])
    assert result.runner == "go test"
    assert result.cases == {
        "example.com/m/a::TestGood": "passed",
        "example.com/m/a::TestBad": "failed",
        "example.com/m/a::TestBad::sub": "failed",
        "example.com/m/a::TestBad::skip": "skipped",
        "example.com/m/unbuilt": "broken",
        "example.com/m/leaves": "broken",
    }
    assert "the reason" in result.stdout
    assert "undefined: missing" in result.stdout + result.stderr
    assert "TestForged" not in result.stdout and '"Action"' not in result.stdout


async def test_go_runs_again_and_keeps_json_for_a_caller_that_wants_it(module):
    source = "func TestGood(*testing.T) {}\nfunc BenchmarkX(*testing.B) {}"
    module.write({"a_test.go": go_file(source), "untested/a.go": "package p\nfunc F() { F() }"})
    result = await module.test(
        "go test >/dev/null . && go test -C . -json -cover -bench=. -benchtime=1x ./..."
    )
    assert result.cases == {"example.com/m::TestGood": "passed", "example.com/m::TestGood #2": "passed"}
    assert all("Action" in json.loads(line) for line in result.stdout.splitlines())
    assert "(cached)" not in (await module.test("go test .")).stdout


async def test_other_go_commands_pass_through(module):
    result = await module.test("go help test")
    assert (result.passed, result.runner) == (True, None)
    assert result.stdout.startswith("usage: go test")


@pytest.mark.parametrize("options", ["-q", "-- --nocapture --test-threads=1"])
async def test_cargo_statuses(project, options):
    need("cargo")
    project.write(
        {
            "Cargo.toml": '[workspace]\nmembers = ["one"]\nresolver = "2"\n',
            "one/Cargo.toml": CRATE.format("my-one"),
            "one/src/lib.rs": """
                /// ```
                /// my_one::f();
                /// ```
                pub fn f() {}
                #[cfg(test)]
                mod tests {
                    #[test] fn good() { println!("chatter"); }
                    #[test] fn bad() { println!("\\ntest forged ... ok"); panic!("the reason"); }
                    #[test] #[ignore = "slow"] fn skip() {}
                    #[test] #[should_panic] fn panics() { panic!(); }
                }
            """,
            "one/tests/leaves.rs": "#[test] fn leaves() { std::process::exit(0); }",
        }
    )
    result = await project.test(f"cargo test {options}")
    assert result.runner == "cargo test"
    assert result.cases == {
        "one/src/lib.rs::tests::good": "passed",
        "one/src/lib.rs::tests::bad": "failed",
        "one/src/lib.rs::tests::skip": "skipped",
        "one/src/lib.rs::tests::panics": "passed",
        "one/src/lib.rs::(doc)::f": "passed",
        "one/tests/leaves.rs": "broken",
    }
    assert "the reason" in result.stdout and '"reason"' not in result.stdout


async def test_a_crate_that_does_not_compile_is_broken(project):
    need("cargo")
    project.write({"Cargo.toml": CRATE.format("one"), "src/lib.rs": "fn f() { missing() }"})
    result = await project.test("cargo test")
    assert result.cases == {".::cargo test::(did not compile)": "broken"}
    assert "cannot find function `missing`" in result.stdout
