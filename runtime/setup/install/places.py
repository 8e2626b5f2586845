"""Which folder is set up, and where the installer keeps its own files. Quick to load: bare `imp` asks."""

from pathlib import Path

from runtime.project import Project

MANIFEST = "imp/manifest.json"

_PACKAGES = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod")


def choose_root(folder: Path | None = None) -> Path:
    """The project that is set up here, or half so, else the nearest package, else the repository."""
    if folder:
        return folder.resolve()
    found, here = Project.find(), Path.cwd().resolve()
    inside = [path for path in (here, *here.parents) if path.is_relative_to(found.root)]
    begun = (path for path in inside if Project(path).is_set_up or state_file(Project(path)).exists())
    packages = (path for path in inside if any((path / name).exists() for name in _PACKAGES))
    return next(begun, None) or next(packages, found.root)


def own_folder(project: Project) -> Path:
    """No run's id starts with an underscore."""
    return project.sessions / "_install"


def template_copy(project: Project) -> Path:
    """It is there only while the install of a template is unfinished."""
    return own_folder(project) / "template.tar"


def state_file(project: Project) -> Path:
    """It is there only while an install is unfinished."""
    return own_folder(project) / "state.json"
