// Drives the official client. Stdin has {command, cwd} or {url}, and the steps; stdout gets one outcome a step.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const { command, cwd, url, steps } = JSON.parse(readFileSync(0, "utf8"));
const client = new Client({ name: "reference-client", version: "1" }, { capabilities: { sampling: {} } });
client.setRequestHandler(CreateMessageRequestSchema, () => ({
  model: "none",
  role: "assistant",
  content: { type: "text", text: "sampled" },
}));
const transport = url
  ? new StreamableHTTPClientTransport(new URL(url))
  : new StdioClientTransport({ command: command[0], args: command.slice(1), cwd, env: process.env, maxBufferSize: 1 << 28 });

// Progress is counted as it arrives: the client drops a notification that comes in one read with its call's result.
let progress = 0;
await client.connect(transport);
const deliver = transport.onmessage;
transport.onmessage = (message, extra) => {
  progress += message.method === "notifications/progress";
  deliver(message, extra);
};

async function take({ method, params, cancel }) {
  const abort = new AbortController();
  const options = { signal: abort.signal, timeout: 120_000, onprogress: () => cancel && abort.abort("cancelled") };
  const before = progress;
  try {
    const result = await (method === "callTool" ? client.callTool(params, undefined, options) : client[method](params, options));
    return { result, progress: progress - before };
  } catch (error) {
    return { error: String(error) };
  }
}

const outcomes = [];
for (const step of steps) {
  outcomes.push(...(await Promise.all(Array.from({ length: step.times || 1 }, () => take(step)))));
}
await client.close();
process.stdout.write(JSON.stringify(outcomes));
