"""impactus's flags that imp lacks, each with what to do in its place."""

import click

_NO_NEED = "Leave it out."
_PUBLISH = "An install never pushes or deploys. Afterwards, run `imp services {}`."

# By the command they were given to. In impactus, `imp init` takes the installer's flags, as `imp` alone does.
_INSTALLER = {
    "--dir --name": "Give the folder as a word, as in `imp init my-app`.",
    "--mode --harness-only": "Use `--harness ENGINE` for the harness, and `--template SOURCE` for an app.",
    "--template-id": "Use `--template ID --api URL`.",
    "--tenancy": "Name the template: `--template live1 --api URL`, or live2 for several tenants.",
    "--no-harness --skip-harness": "Use `--harness none`.",
    "--fia --no-fia --skip-fia": f"The workflows come with imp itself. {_NO_NEED}",
    "--storage": "Use `--stack blob=r2` or `--stack blob=convex-storage`.",
    "--repo --public --private --push": _PUBLISH.format("github"),
    "--deploy": _PUBLISH.format("vercel"),
    "--clerk-app --new-clerk-app": "Give Clerk's keys with `--services clerk --keys FILE`.",
    "--no-push --no-deploy --skip-deploy --skip-github --skip-storage --skip-webhook --skip-shadcn "
    "--no-impeccable --skip-impeccable --no-update-deps": f"imp does not take that step unasked. {_NO_NEED}",
    "--shadcn-preset --shadcn-block": "Use `--services shadcn`, with SHADCN_BLOCKS in `--keys FILE`.",
    "--impeccable": "imp does not install that skill. Add it yourself after the install.",
    "--update-deps": "Use `--services deps`.",
    "--ui --web --port --terminal --no-ui": "`imp init` is the wizard, and `imp web` opens a browser.",
    "--login": "Use `imp login`.",
    "--logout": "Use `imp logout`.",
    "--whoami": "Use `imp whoami`.",
    "--verify": "Use `imp verify`.",
    "--update-runtime --force": "Use `imp update`, which takes --force.",
    "-v": "Use `imp --version`.",
}
_INSTEAD = {
    "init": _INSTALLER,
    "imp": _INSTALLER | {"-p --print -c --continue -r --resume": "Pi's flags go after `imp pi`."},
    "fix": {
        "--allow-dirty --commit": f"`imp fix` only restores missing files, and commits nothing. {_NO_NEED}"
    },
    "rewind": {
        "--allow-dirty": f"A rewind keeps your uncommitted changes, or refuses. {_NO_NEED}",
        "--dir": "Run it inside the project.",
    },
    "settings": {"--path": "`imp settings` names the file of each value."},
    "run": {"--resume": "Use `imp resume ID`."},
}


def explained(error: click.NoSuchOption) -> click.UsageError:
    """Where the flag is impactus's, an error that says what imp calls it."""
    command = error.ctx.command.name if error.ctx else None
    for flags, instead in _INSTEAD.get(command or "", {}).items():
        if error.option_name in flags.split():
            return click.UsageError(f"{error.option_name} is impactus's. {instead}")
    return error
