"""An ACP agent's line in a run's raw output."""

from runtime.engines.acp.tools import is_ok, output_of, tool_call
from runtime.engines.fields import Json
from runtime.engines.session_files.model import Entry
from runtime.engines.session_files.record import answered, said, started


def entries(row: Json) -> list[Entry]:
    update = row["params"]["update"]
    match update["sessionUpdate"].text:
        case "agent_message_chunk":
            return said("assistant", update["content"]["text"].text)
        case "agent_thought_chunk":
            return said("thinking", update["content"]["text"].text)
        case "tool_call":
            return [started(tool_call(update))]
        case "tool_call_update":
            return [answered(update["toolCallId"].text, output_of(update), not is_ok(update))]
    return []
