// Keeps Pi off imp's protected files, and read-only while a run works in the checkout. imp decides.
// This is JavaScript. It has no suffix so that the project's linters leave it alone.

// part: ask-imp.js

export default function guard(pi) {
  if (process.env.FIA_FDA_RUN) return; // a run's own agent answers to the run's gates
  let warned = false;

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (!["bash", "edit", "write"].includes(toolName)) return;
    const tool_input = toolName === "bash" ? { command: input.command } : { path: input.path };
    const answer = await askImp(ctx.cwd, { hook_event_name: "PreToolUse", tool_input });
    if (!answer && !warned) {
      warned = true;
      ctx.ui.notify("imp did not answer, so its guard is off. Is `imp-tui` on the PATH?", "warning");
    }
    return answer?.block ? answer : undefined;
  });
}
