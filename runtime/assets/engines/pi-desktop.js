// Keeps a run's agent off the user's desktop. imp decides, and is asked over the dialogs of RPC mode.
export default function (pi) {
  pi.on("tool_call", async ({ toolName: tool, input }, ctx) => {
    if (tool !== "bash" && !tool.startsWith("mcp__")) return;
    const question = JSON.stringify({ tool, command: tool === "bash" ? input.command : "" });
    const reason = await ctx.ui.input("imp:desktop", question, { signal: ctx.signal });
    if (reason) return { block: true, reason };
  });
}
