// imp's guard inside Pi. It decides nothing: it puts each question to imp, over the dialog protocol
// of RPC mode, and does as it is told. Pi blocks a tool whose handler throws, so no answer means no.
const TITLE = "imp:guard";
const BUILT_IN = ["read", "grep", "find", "ls", "bash", "edit", "write"];

async function consult(ctx, question) {
  const answer = await ctx.ui.input(TITLE, JSON.stringify(question), { signal: ctx.signal });
  if (!answer) throw new Error("The call was cancelled before it was allowed.");
  return JSON.parse(answer);
}

export default function (pi) {
  const known = new Set(BUILT_IN); // with those that a lower tier has switched off
  pi.on("before_agent_start", async (event, ctx) => {
    for (const name of pi.getActiveTools()) known.add(name);
    const { tools, note } = await consult(ctx, { about: "turn", tools: [...known] });
    const late = pi.getActiveTools().filter((name) => !known.has(name)); // an MCP server may just have connected
    pi.setActiveTools([...tools, ...late]);
    event.systemPromptOptions.sections.imp = note;
  });

  pi.on("tool_call", async ({ toolName: tool, toolCallId: call, input }, ctx) => {
    const { allowed, reason, path } = await consult(ctx, { about: "call", tool, call, input });
    if (allowed !== true) return { block: true, reason };
    if (path) input.path = path; // the tool opens the very file that was judged
  });

  // A search also reads the secret and guarded files in its reach.
  pi.on("tool_result", async ({ toolName: tool, input, content }, ctx) => {
    if (tool !== "grep") return;
    const found = content.map((block) => block.text ?? "").join("\n");
    const question = { about: "matches", path: input.path, text: found };
    const answer = await consult(ctx, question).catch(() => ({}));
    return { content: [{ type: "text", text: answer.text ?? "The search was cancelled." }] };
  });
}
