"""What a file's path alone says about its part in a suite. Paths are from the project's top."""

import posixpath

from runtime.base.patterns import lazy

_TEST_FILE = lazy(
    r"(?:^|/)(?:test[_-][^/]*\.(?:py|[cm]?[jt]s|sh|rb)|tests?\.(?:py|[cm]?[jt]s|sh|rs)"
    r"|[^/]*[._-](?:test|spec)\.(?!md|json|ya?ml)\w+|[^/]*Tests?\.(?:java|kt|cs|php|swift)|[^/]*\.bats|t/.*\.t)$"
)
_TEST_FOLDER = lazy(
    r"(?:^|/)(?:tests?|spec|e2e|testdata|__(?:tests|mocks|fixtures|\w*snapshots)__|tap-snapshots"
    r"|[^/]+\.\w+-snapshots)/"
)
_SNAPSHOT = lazy(r"\.(?:snap|ambr|golden|[jt]s\.snapshot|approved\.\w+)$")
_RUNNER_SETTINGS = lazy(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|(?:site|user)customize\.py"
    r"|(?:pytest|unittest)(?:\.py|/__(?:init|main)__\.py)|(?:jest|vitest|ava)\.(?:config|setup|workspace)\.\w+"
    r"|setupTests\.\w+|\.mocharc\.\w+|\.npmrc|bunfig\.toml|\.cargo/config(?:\.toml)?|\.(?:rspec|taprc)"
    r"|phpunit\.xml)$"
)
_MIXED_SETTINGS = lazy(r"(?:^|/)(?:package\.json|(?:pyproject|Cargo)\.toml|setup\.cfg|vite\.config\.\w+)$")
_SOURCE = lazy(
    r"\.(?:py|[cm]?[jt]sx?|vue|svelte|astro|go|rs|rb|php|java|kts?|scala|cs|swift|[ch](?:pp)?|cc|exs?|dart|lua"
    r"|p[lm]|(?:ba)?sh|bats)$"
)
_DATA = lazy(r"\.(?:json[l5]?|ndjson|ya?ml|[ct]sv|txt|xml|out|log|dat|bin|md|rst|html|svg|png|jpe?g|pdf)$")


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_test_code(path: str) -> bool:
    """Tests with their helpers and data."""
    return is_test_file(path) or bool(_TEST_FOLDER.search(path) or _SNAPSHOT.search(path))


def is_runner_settings(path: str) -> bool:
    return _RUNNER_SETTINGS.search(path) is not None


def is_mixed_settings(path: str) -> bool:
    """These hold other settings too, so they count only where they mention tests."""
    return _MIXED_SETTINGS.search(path) is not None


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def is_data(path: str) -> bool:
    return bool(_DATA.search(path) or _SNAPSHOT.search(path))


def module_name(path: str) -> str:
    """The name by which it is imported."""
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    is_its_folder = folder and (stem in ("index", "__init__", "mod") or name.endswith(".go"))
    return posixpath.basename(folder) if is_its_folder else stem
