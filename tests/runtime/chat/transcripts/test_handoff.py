from runtime.chat.transcripts.handoff import choose, prepare
from tests.runtime.chat.transcripts.helpers import PiFile


def test_the_secrets_of_the_folder_where_the_session_began_are_masked_too(project, home):
    folder = project.root / "web"
    folder.mkdir()
    (folder / ".env").write_text("DB_PASSWORD=correct-horse-9\n")
    PiFile(home, folder).user("Look").tool("bash", {"command": "cat .env"}, "DB_PASSWORD=correct-horse-9")
    assert "DB_PASSWORD=[masked]" in prepare(project, choose(project, None)).transcript.read_text()
