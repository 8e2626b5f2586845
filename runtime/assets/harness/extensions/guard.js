// Keeps Pi off imp's protected files and the desktop, and read-only while a run works in the checkout. imp decides.
// This is JavaScript. It has no suffix so that the project's linters leave it alone.

import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
// part: ask-imp.js

/** Has pi-subagents, if it is there, load this guard into each child. Returns what undoes that. */
async function guardChildren(pi, ctx) {
  const owner = pi.getAllTools().find(({ name }) => name === "subagent")?.sourceInfo.path;
  if (!owner?.includes("pi-subagents")) return undefined;
  const api = await import(createRequire(owner).resolve("pi-subagents/required-child-extensions"));
  return api.registerRequiredChildExtensions({
    sessionId: ctx.sessionManager.getSessionId(),
    extensions: [{ id: "imp-guard", path: fileURLToPath(import.meta.url) }],
  });
}

export default function guard(pi) {
  if (process.env.FIA_FDA_RUN) return; // a run's own agent answers to the run's gates
  let warned = false;
  let children;

  pi.on("session_start", async (_, ctx) => {
    children?.dispose();
    children = await guardChildren(pi, ctx).catch((error) => {
      ctx.ui.notify(`imp's guard does not reach subagents: ${error.message}`, "warning");
    });
  });
  pi.on("session_shutdown", () => children?.dispose());

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (!/^(bash|edit|write|mcp__computer.*)$/.test(toolName)) return;
    const tool_input = toolName === "bash" ? { command: input.command } : { path: input.path };
    const answer = await askImp(ctx.cwd, { hook_event_name: "PreToolUse", tool_name: toolName, tool_input });
    if (!answer && !warned) {
      warned = true;
      const warning = "imp did not answer, so its guard is off. Install it, or run imp-tui update here.";
      if (ctx.hasUI) ctx.ui.notify(warning, "warning");
      else console.error(warning);
    }
    return answer?.block ? answer : undefined;
  });
}
