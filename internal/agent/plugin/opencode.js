
// serverOf finds the MCP server of a tool, which OpenCode calls SERVER_TOOL.
function serverOf(tool, servers) {
  const prefix = (server) => server.replace(/[^\w-]/g, "_") + "_";
  const server = servers.filter((name) => tool.startsWith(prefix(name))).sort((a, b) => b.length - a.length)[0];
  if (server && tool !== "apply_patch") return { server_name: server, tool_name: tool.slice(prefix(server).length) };
}

// guarded returns the command that runs a local MCP server under guardrun.
function guarded(name, { command, environment }) {
  if (command[0] === program) return command;
  return [program, "mcp", "--name=" + name, ...Object.keys(environment ?? {}).map((variable) => "--env=" + variable), "--", ...command];
}

export default {
  id: "guardrun",

  // OpenCode 1
  async server({ directory: cwd, client }) {
    return {
      async config({ mcp }) {
        for (const [name, entry] of Object.entries(mcp ?? {})) if (Array.isArray(entry.command)) entry.command = guarded(name, entry);
      },
      async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
        const servers = tool.includes("_") ? Object.keys((await client.mcp.status({ throwOnError: true })).data) : [];
        await before({ cwd, session_id: sessionID, tool_use_id: callID, tool_name: tool, tool_input: args, mcp_context: serverOf(tool, servers) });
      },
      "tool.execute.after": ({ callID }) => after(callID),
      // A call that fails has only this.
      async event({ event }) {
        const part = event.properties?.part;
        if (part?.type === "tool" && part.state?.status === "error") await after(part.callID);
      },
      async "experimental.chat.system.transform"(_, { system }) {
        const text = await introduction(cwd);
        if (text) system.push(text);
      },
    };
  },

  // OpenCode 2
  async setup(context) {
    const cwd = context.location.directory;
    await context.mcp.transform((servers) => {
      for (const [name, entry] of servers.list())
        if (entry.type === "local") servers.update(name, (draft) => void (draft.command = guarded(name, draft)));
    });
    await context.tool.hook("execute.before", async ({ tool, sessionID, id, input }) => {
      const servers = tool.includes("_") ? (await context.mcp.list()).data.map((server) => server.name) : [];
      await before({ cwd, session_id: sessionID, tool_use_id: id, tool_name: tool, tool_input: input, mcp_context: serverOf(tool, servers) });
    });
    await context.tool.hook("execute.after", ({ id }) => after(id));
    await context.session.hook("context", async ({ sessionID, system }) => {
      // A call that was interrupted has no event of its own.
      for (const call of open.filter((call) => call.session_id === sessionID)) await after(call.tool_use_id);
      const text = await introduction(cwd);
      if (text) system.push({ type: "text", text });
    });
  },
};
