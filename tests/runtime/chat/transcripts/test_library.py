import json
import os

from runtime.project import Project
from tests.runtime.chat.transcripts.helpers import KEY, START, PiFile, library, look, told, write_rows


def titles(found):
    sessions, _ = found
    return [session.title for session in sessions]


def claude_file(folder, cwd, *prompts):
    rows = [{"type": "user", "cwd": str(cwd), "message": {"content": prompt}} for prompt in prompts]
    return write_rows(folder / "projects" / str(cwd).replace("/", "-") / "c1.jsonl", rows)


def codex_file(folder, cwd, prompt):
    rows = [
        {"type": "session_meta", "payload": {"id": prompt, "cwd": str(cwd)}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}},
    ]
    return write_rows(folder / f"sessions/2026/03/02/rollout-{prompt}.jsonl", rows)


def test_a_project_has_the_sessions_of_its_folders_and_not_of_one_that_is_spelled_alike(project, home):
    root = project.root
    PiFile(home, root, "a").user("\n# Top\nmore")
    PiFile(home, root / "src", "b", START + 100).user(f"Below, with {KEY}")
    PiFile(home, f"{root}-src", "c", START + 200).user("The neighbour")
    os.utime(codex_file(home / ".codex", root, "Codex"), (1, 1))
    os.utime(codex_file(home / ".codex", "/elsewhere", "Far"), (0, 0))
    commands = [
        f"<command-name>/{name}</command-name>\n<command-args>{args}</command-args>"
        for name, args in [("clear", ""), ("review", "7")]
    ]
    os.utime(claude_file(home / ".claude", root, *commands), (2, 2))

    shelf = library(project, home)
    ours = ["Below, with [masked]", "Top", "/review 7", "Codex"]
    assert titles(shelf.sessions()) == ours
    assert titles(shelf.sessions(everywhere=True)) == ["The neighbour", *ours, "Far"]


def test_a_session_is_listed_by_what_the_user_asked_and_not_by_what_was_wrapped_around_it(project, home):
    shelf, root = library(project, home), project.root
    skill = '<skill name="review" location="/a/SKILL.md">\nRead it all.\n</skill>\n\nthe export'
    PiFile(home, root).user(skill).reply("Fine.").user("Thanks")
    model = "<command-name>/model</command-name>"
    claude_file(home / ".claude", root, model)
    assert titles(shelf.sessions()) == ["/model", "/skill:review the export"]

    blocks = ["<ide_opened_file>The user opened a.py</ide_opened_file>", "Fix the parser"]
    claude_file(home / ".claude", root, model, [{"type": "text", "text": words} for words in blocks])
    assert titles(shelf.sessions())[0] == "Fix the parser"
    assert "summary: Read it all." in told(look(shelf.sessions()[0][1]))


def test_the_engines_own_settings_move_their_sessions(project, home, tmp_path):
    def put(folder, prompt):
        folder.mkdir(parents=True)
        file = PiFile(tmp_path, project.root, prompt).user(prompt)
        file.path.rename(folder / file.path.name)
        return file.path.parent.name

    slug = put(project.root / "talks", "By setting")
    put(home / "flat", "By variable")
    put(home / "agent/sessions" / slug, "By agent folder")
    write_rows(project.root / ".pi/settings.json", [{"sessionDir": "talks"}])
    claude_file(home / "c", project.root, "Claude")
    codex_file(home / "x", project.root, "Codex")
    env = {"PI_CODING_AGENT_DIR": "~/agent", "PI_CODING_AGENT_SESSION_DIR": "~/flat"}
    env |= {"CLAUDE_CONFIG_DIR": str(home / "c"), "CODEX_HOME": str(home / "x")}
    found = titles(library(project, home, **env).sessions())
    assert sorted(found) == ["By agent folder", "By setting", "By variable", "Claude", "Codex"]


def test_odd_files_spoil_nothing_and_a_huge_one_is_not_read_whole(project, home):
    huge = PiFile(home, project.root, "huge").user("Huge")
    os.truncate(huge.path, 1 << 40)  # sparse; reading it would take hours
    late = PiFile(home, project.root, "late")
    folder = late.path.parent
    (folder / "garbage.jsonl").write_bytes(
        b"\xff\xfe\x00\n[1]\n" + json.dumps({"type": "session", "cwd": 7}).encode()
    )
    (folder / "folder.jsonl").mkdir()
    (folder / "link.jsonl").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.jsonl")

    shelf = library(project, home)
    assert sorted(titles(shelf.sessions())) == ["", "", "Huge"]
    late.user("At last")
    assert "At last" in titles(shelf.sessions())
    huge.path.unlink()


def test_a_listing_that_is_paused_gets_further_each_time(project, home):
    for number in range(3):
        PiFile(home, project.root, f"s{number}", START + number).user(f"Talk {number}")
    shelf = library(project, home)
    listings = [shelf.sessions(pause=lambda: True) for _ in range(4)]
    assert [(len(found), is_whole) for found, is_whole in listings] == [
        (1, False),
        (2, False),
        (3, False),
        (3, True),
    ]


def test_a_project_that_was_opened_through_a_link_has_its_sessions(project, home, tmp_path):
    (tmp_path / "link").symlink_to(project.root)
    PiFile(home, project.root).user("Here")
    assert titles(library(Project(tmp_path / "link"), home).sessions()) == ["Here"]
