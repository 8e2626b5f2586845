"""A stand-in for what impactus writes into a project, with manifests in its format. The texts are ours."""

import hashlib
import json

from tests.support.machine import write

RUNTIME = {
    "imp/scripts/docs-commit.mjs": "// commits\n",
    "imp/modules/runner.mjs": "// runs\n",
    ".pi/settings.json": '{"subagents": {"defaultThinking": "high"}}\n',
    ".pi/APPEND_SYSTEM.md": "Start `node imp/fda_build.mjs` for real work.\n",
    ".pi/prompts/task.md": "Run `node imp/fda_plan_build_test.mjs`.\n",
    ".pi/prompts/theme.md": "Follow the theme cookbook.\n",
    ".pi/prompts/note.md": "Write it down.\n",
    ".pi/prompts/fia.md": "Show the factory.\n",
    ".pi/skills/fia/SKILL.md": "---\nname: fia\ndescription: Old\n---\nSee cookbooks/theme.md.\n",
    ".pi/skills/fia/cookbooks/theme.md": "Pick colours.\n",
    ".pi/agents/task-sequencer.md": "Be .claude/agents/task-sequencer.md.\n",
    ".pi/extensions/fia-telemetry.ts": "export default function () {}\n",
}
HARNESS = {
    "imp/HARNESS.md": "# Guide\n",
    "CLAUDE.md": "Old rules.\n",
    "ai-docs/ui/patterns.md": "# Patterns\n",
    ".claude/commands/spec.md": "Write a spec.\n",
    ".claude/commands/bug.md": "Fix it.\n",
    ".claude/agents/task-sequencer.md": "Prepare a task.\n",
    ".claude/hooks/fda-lock.mjs": "process.exit(0);\n",
    ".claude/skills/forms/SKILL.md": "---\nname: forms\ndescription: Forms\n---\nSee references/fields.md.\n",
    ".claude/skills/forms/references/fields.md": "Label each.\n",
    ".claude/skills/design-system/SKILL.md": "Old design.\n",
    ".claude/skills/design-system/scripts/install-kit.mjs": "// installs\n",
    ".cursor/skills/tdd/SKILL.md": "Old tests.\n",
}
LINKS = {
    ".agents/skills/tdd": "../../.cursor/skills/tdd",
    ".cursor/agents/task-sequencer.md": "../../.claude/agents/task-sequencer.md",
}
OWN_HOOK = {"type": "command", "command": "true"}
_HOOK = {"type": "command", "command": 'node "$CLAUDE_PROJECT_DIR/.claude/hooks/fda-lock.mjs"'}
_HOOKS = {
    "SessionStart": [{"hooks": [_HOOK]}],
    "PreToolUse": [{"matcher": "Bash", "hooks": [_HOOK, OWN_HOOK]}],
}


def stamp_as_impactus(root):
    def sums(files):
        return {path: hashlib.sha1(text.encode()).hexdigest() for path, text in files.items()}

    harness = HARNESS | {".claude/settings.json": json.dumps({"env": {"TEAMS": "1"}, "hooks": _HOOKS})}
    links = {path: f"link:{target}" for path, target in LINKS.items()}
    manifests = {
        "imp/.runtime-manifest.json": {"impactus": "2.0.0-alpha.19", "files": sums(RUNTIME)},
        "imp/.harness-manifest.json": {"version": 1, "files": sums(harness) | links},
    }
    write(root, RUNTIME | harness | {path: json.dumps(each) for path, each in manifests.items()})
    write(root, {"AGENTS.md": "# Mine\n\n<!-- harness-start -->\nOld house rules.\n<!-- harness-end -->\n"})
    for path, target in LINKS.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(target)
