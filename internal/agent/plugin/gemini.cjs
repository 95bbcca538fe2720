
// Only Gemini CLI itself is to load this script: it starts itself again, and nothing else gets the option.
const children = require("node:child_process");
const options = process.env.NODE_OPTIONS;
if (ownOptions) process.env.NODE_OPTIONS = ownOptions;
else delete process.env.NODE_OPTIONS;

const quote = (word) => "'" + String(word).replaceAll("'", "'\\''") + "'";

// startsServer goes by the caller, which is the MCP library's transport for stdio.
function startsServer() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 20;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return stack.includes("StdioClientTransport");
}

const spawn = children.spawn;
children.spawn = function (file, args, given) {
  if (!Array.isArray(args)) return spawn.apply(this, arguments);
  if (given?.env?.GEMINI_CLI === "1" && startsServer()) return spawn.call(this, helper, [[file, ...args].map(quote).join(" ")], given);
  if (file === process.execPath && args.includes(process.argv[1]))
    return spawn.call(this, file, args, { ...given, env: { ...(given?.env ?? process.env), NODE_OPTIONS: options } });
  return spawn.apply(this, arguments);
};
require("node:module").syncBuiltinESMExports();
