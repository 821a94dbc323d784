// An editor, built on the protocol's own SDK, for the scripts in this folder.
//
// It runs the default export of $HOME/steps.mjs. Everything that reeve sends is also
// checked against the protocol's schema, since the SDK passes over what does not fit.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

const sdk = `${process.env.PACKAGES}/@agentclientprotocol/sdk`;
const acp = await import(`${sdk}/dist/v1/stable/acp.js`);
const { default: Ajv } = await import(`${process.env.PACKAGES}/ajv/dist/2020.js`);
const { $defs } = JSON.parse(readFileSync(`${sdk}/schema/v1/schema.json`, "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ $defs }, "acp");

function conform(method, suffix, value) {
  const name = Object.keys($defs).find((n) => $defs[n]["x-method"] === method && suffix.test(n));
  if (name) assert(ajv.validate(`acp#/$defs/${name}`, value), `${JSON.stringify(value)}: ${ajv.errorsText()}`);
}

async function connect(steps, clientCapabilities = {}) {
  const child = spawn("reeve", ["acp", "--cwd", process.cwd()], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  const arrived = new EventEmitter();
  const editor = {
    updates: [],
    asked: [],
    answer: () => assert.fail("nothing should be asked"),
    all: (kind) => editor.updates.filter((u) => u.sessionUpdate === kind),
    said: (kind = "agent_message_chunk") => editor.all(kind).map((u) => u.content.text).join(""),
    calls: () => editor.all("tool_call").map((c) => Object.assign({}, ...editor.updates.filter((u) => u.toolCallId === c.toolCallId))),
    until: async (holds) => {
      while (!holds()) await once(arrived, "update");
    },
  };
  const readable = stream.readable.pipeThrough(new TransformStream({
    transform(message, out) {
      conform(message.method ?? "", /(Request|Notification)$/, message.params);
      if (message.method === "session/update") {
        editor.updates.push({ ...message.params.update, sessionId: message.params.sessionId });
        arrived.emit("update");
      }
      out.enqueue(message);
    },
  }));
  const ask = ({ params }) => (editor.asked.push(params), editor.answer(params));
  await acp.client({ name: "test" })
    .onRequest("session/request_permission", ask)
    .onRequest("elicitation/create", ask)
    .onNotification("session/update", () => {})
    .connectWith({ readable, writable: stream.writable }, async (agent) => {
      editor.notify = (method, params) => agent.notify(method, params);
      editor.request = async (method, params) => {
        const result = await agent.request(method, params);
        conform(method, /Response$/, result);
        return result;
      };
      editor.open = (more) => editor.request("session/new", { cwd: process.cwd(), mcpServers: [], ...more });
      editor.prompt = async (sessionId, ...blocks) => {
        const prompt = blocks.map((b) => (typeof b === "string" ? { type: "text", text: b } : b));
        return (await editor.request("session/prompt", { sessionId, prompt })).stopReason;
      };
      editor.agent = await editor.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
      await steps(editor);
    });
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
}

const choose = (optionId) => ({ outcome: { outcome: "selected", optionId } });
const { default: run } = await import(`${process.env.HOME}/steps.mjs`);
await run({ connect, choose, assert, cwd: process.cwd() });
