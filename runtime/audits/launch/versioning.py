"""Is what would be launched committed, and kept somewhere else too?"""

from runtime.audits.checks import check
from runtime.audits.facts import Facts
from runtime.audits.findings import Evidence, Finding, failed, passed, skipped, unknown
from runtime.base import text
from runtime.base.errors import ImpError
from runtime.config.detect.manifests import upwards
from runtime.git.command import Git

_CI_FILES = (
    *(".github/workflows/*.y*ml", ".forgejo/workflows/*.y*ml", ".gitlab-ci.yml", ".circleci/config.yml"),
    *(
        "azure-pipelines.yml",
        "bitbucket-pipelines.yml",
        "Jenkinsfile",
        ".buildkite/*",
        ".woodpecker*",
        ".ci/run",
    ),
)


def history(facts: Facts) -> Git:
    """Git, for a check that means nothing without commits."""
    if not facts.has_commits:
        raise ImpError("There is no commit to look at.")
    return facts.git


@check("blocker")
def git_repo(facts: Facts) -> Finding:
    if facts.has_commits:
        return passed("The project is in git.")
    if facts.project.in_git:
        facts.git("rev-parse", "--git-dir")  # it says why, if git refuses the repository
        return failed("The repository has no commit.", "Commit the project.", "git add -A && git commit")
    return failed("The project is not in git.", "Start a repository, and commit the project.", "git init")


@check("blocker")
def clean_tree(facts: Facts) -> Finding:
    git = history(facts)
    if not (entries := facts.changes):
        return passed("Everything is committed.")
    prefix = git("rev-parse", "--show-prefix")
    return failed(
        f"{text.count(len(entries), 'change')} not committed.",
        "Commit them, or have git ignore them.",
        "git status",
        (
            Evidence("New" if each[0] in "?A" else "Changed", each[3:].removeprefix(prefix))
            for each in entries
        ),
    )


@check()
def git_remote(facts: Facts) -> Finding:
    history(facts)
    if remotes := facts.remotes:
        return passed(f"It has a remote: {text.listing(remotes)}.")
    return failed(
        "There is no remote.", "Add one, so that this disk is not the only copy.", "git remote add origin URL"
    )


@check()
def pushed(facts: Facts) -> Finding:
    git = history(facts)
    if not facts.remotes:
        return skipped("There is no remote to push to.")
    if ahead := int(git("rev-list", "--count", "HEAD", "--not", "--remotes")):
        remote = "" if git.maybe("rev-parse", "@{upstream}") else " -u origin HEAD"
        return failed(f"{text.count(ahead, 'commit')} not pushed.", "Push the branch.", f"git push{remote}")
    return passed("The remote had this commit when git last spoke to it.")


@check()
def ci_workflow(facts: Facts) -> Finding:
    if files := _ci_files(facts):
        return passed(f"CI is set up in {text.listing(files, 2)}.")
    command = "imp run build_test 'Add a CI workflow that runs the checks on each push'"
    return failed("No CI is set up.", "Have a server run the checks on each push.", command)


@check()
def ci_green(facts: Facts) -> Finding:
    if not (files := _ci_files(facts)):
        return skipped("There is no CI.")
    on_github = any(path.startswith(".github/") for path in files)
    return unknown(
        "Only the CI server knows, and imp contacts nothing.",
        "Look at the run for this commit.",
        'gh run list --commit "$(git rev-parse HEAD)"' if on_github else "",
    )


def _ci_files(facts: Facts) -> list[str]:
    folders = upwards(facts.root) if facts.has_commits else [facts.root]
    return sorted(
        str(path.relative_to(folder))
        for folder in folders
        for name in _CI_FILES
        for path in folder.glob(name)
    )


CHECKS = (git_repo, clean_tree, git_remote, pushed, ci_workflow, ci_green)
