// Pi has no flag for an MCP server, so imp hands them over in a variable.
export default function (pi) {
  for (const [name, server] of Object.entries(JSON.parse(process.env.IMP_PI_MCP))) {
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }
}
