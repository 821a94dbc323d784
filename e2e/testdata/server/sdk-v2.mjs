import assert from "node:assert/strict";
import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { createOpencodeClient } from "@opencode-ai/sdk/v2";
import { follow, read, say, textOf } from "./follow.mjs";
import { checkSamples, sample } from "./shapes.mjs";

const { SERVER: baseUrl, PASSWORD, REQ, OTHER } = process.env;
const headers = { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}` };
const client = createOpencodeClient({ baseUrl, headers });
const ok = async (call) => {
  const { data, error } = await call;
  assert.ifError(error);
  return data;
};
const refused = async (call, status, name) => {
  const { error, response } = await call;
  assert.deepEqual([response.status, error.name], [status, name]);
};
const lastRequest = () => read(`${REQ}/last.txt`);
const readUntil = follow((await client.event.subscribe()).stream);
const until = async (type) => {
  const events = await readUntil(type);
  for (const e of events) if (e.type !== "server.heartbeat") sample(`Extract<sdk.Event, { type: "${e.type}" }>`, e);
  return events;
};
const next = async (type) => (await until(type)).at(-1).properties;
await until("server.connected");

let sessionID;
const prompt = (text, more) => ok(client.session.prompt({ sessionID, parts: say(text), ...more }));
const start = (text) => ok(client.session.promptAsync({ sessionID, parts: say(text) }));
const messages = (more) => ok(client.session.messages({ sessionID, ...more }));

const tests = {
  async "deltas add up to the parts that are stored"() {
    const reply = await prompt("HELLO", { system: "Speak like a pirate.", messageID: "msg_000mine" });
    assert.equal(reply.info.parentID, "msg_000mine");
    assert.match(lastRequest(), /like a pirate/);
    const events = await until("session.idle"), streamed = {};
    for (const { type, properties: p } of events) {
      if (type === "message.part.updated" && p.part.text === "") streamed[p.part.id] = "";
      if (type === "message.part.delta") streamed[p.partID] += p.delta;
    }
    assert.deepEqual(streamed, Object.fromEntries(reply.parts.filter((p) => p.text).map((p) => [p.id, p.text])));
    assert.deepEqual(reply.parts.map((p) => p.type), ["step-start", "reasoning", "text", "step-finish"]);
    assert.deepEqual(events.filter((e) => e.type === "session.status").map((e) => e.properties.status.type), ["busy", "idle"]);
    assert.deepEqual(events.findLast((e) => e.type === "message.updated").properties.info, reply.info);
    assert.deepEqual(await ok(client.session.message({ sessionID, messageID: reply.info.id })), reply);
  },

  async "a rejection holds, and an approval runs the command"() {
    for (const reply of ["reject", "once"]) {
      await start(`TOUCH ${reply}`);
      const asked = await next("permission.asked");
      assert.deepEqual([asked.permission, asked.patterns], ["bash", ["touch made.txt"]]);
      assert.deepEqual(await ok(client.permission.list()), [asked]);
      assert.deepEqual(await ok(client.session.status()), { [sessionID]: { type: "busy" } });
      await refused(client.session.revert({ sessionID, messageID: asked.tool.messageID }), 409, "SessionBusyError");
      await refused(client.question.reply({ requestID: asked.id, answers: [] }), 404, "NotFoundError");
      await ok(client.permission.reply({ requestID: asked.id, reply, message: "not that file" }));
      assert.equal((await next("permission.replied")).reply, reply);
      await until("session.idle");
      assert.equal(existsSync("made.txt"), reply === "once");
    }
    assert.match(lastRequest(), /not that file/);
  },

  async "a question gets its answer"() {
    await start("QUIZ");
    const asked = await next("question.asked");
    assert.deepEqual(await ok(client.question.list()), [asked]);
    await ok(client.question.reply({ requestID: asked.id, answers: [["B"]] }));
    await until("question.replied");
    await until("session.idle");
    assert.match(lastRequest(), /Which\?.*B/s);
  },

  async "an abort ends the prompt and those that wait"() {
    const hanging = prompt("HANG");
    await until("message.part.delta");
    await start("HELLO, queued");
    await ok(client.session.abort({ sessionID }));
    const aborted = await hanging;
    assert.equal(aborted.info.error.name, "MessageAbortedError");
    assert.deepEqual((await messages()).at(-1), aborted);
    await until("session.idle");
    await prompt("HELLO again");
    assert.doesNotMatch(lastRequest(), /queued/);
  },

  async "prompts take turns in order"() {
    for (const n of [1, 2]) await start(`HELLO ${n}`);
    await prompt("HELLO 3");
    assert.deepEqual((await messages()).filter((m) => m.info.role === "user").map(textOf), ["HELLO 1", "HELLO 2", "HELLO 3"]);
    const page = await messages({ limit: 2 });
    assert.equal(textOf((await messages({ limit: 2, before: page[0].info.id }))[0]), "HELLO 2");
  },

  async "an edit can be diffed, forked, reverted and restored"() {
    await prompt("HELLO");
    const { parentID } = (await prompt("EDIT")).info;
    const events = await until("session.diff");
    const states = events.filter((e) => e.properties.part?.tool === "edit").map((e) => e.properties.part.state.status);
    assert.deepEqual(states, ["pending", "running", "completed"]);
    assert.match(events.find((e) => e.type === "file.edited").properties.file, /notes\.txt$/);
    assert.deepEqual(events.find((e) => e.type === "todo.updated").properties.todos, await ok(client.session.todo({ sessionID })));
    const [diff] = await ok(client.session.diff({ sessionID }));
    assert.deepEqual([diff.file, diff.additions, diff.deletions, diff.status], ["notes.txt", 1, 1, "modified"]);

    const fork = await ok(client.session.fork({ sessionID, messageID: parentID }));
    assert.equal((await messages({ sessionID: fork.id })).length, 2);
    assert.deepEqual((await ok(client.session.revert({ sessionID, messageID: parentID }))).revert, { messageID: parentID });
    assert.equal((await next("message.removed")).messageID, parentID);
    assert.equal(read("notes.txt"), "one\n");
    assert.equal((await ok(client.session.unrevert({ sessionID }))).revert, undefined);
    assert.equal(read("notes.txt"), "two\n");
  },

  async "failures arrive on the message, or on the stream"() {
    assert.equal((await prompt("BREAK")).info.error.data.statusCode, 401);
    await until("session.idle");
    await ok(client.session.promptAsync({ sessionID, parts: say("x"), model: { providerID: "nobody", modelID: "x" } }));
    assert.match((await next("session.error")).error.data.message, /nobody/);
    await until("session.idle");
    await refused(client.session.prompt({ sessionID, parts: say("x"), agent: "nobody" }), 400, "BadRequest");
    await refused(client.session.get({ sessionID: "ses_none" }), 404, "NotFoundError");
  },

  async "every kind of part reaches the model"() {
    assert.equal((await prompt("Remember the walrus.", { noReply: true })).info.role, "user");
    await ok(client.session.prompt({ sessionID, tools: { bash: false }, parts: [
      { type: "text", text: "HELLO" },
      { type: "file", mime: "text/plain", url: `file://${process.cwd()}/opencode.json` },
      { type: "file", mime: "text/plain", filename: "inline.txt", url: `data:text/plain;base64,${btoa("inline words")}` },
    ] }));
    assert.match(lastRequest(), /walrus.*"permission"/s);
    assert.match(lastRequest(), /inline words/);
    assert.doesNotMatch(lastRequest(), /^tools:.*\bbash\b/m);
    await ok(client.session.prompt({ sessionID, parts: [{ type: "subtask", agent: "general", description: "Look", prompt: "CHILD" }] }));
    assert.match(lastRequest(), /The child's report/);
    assert.equal((await ok(client.session.children({ sessionID })))[0].agent, "general");
    const schema = { type: "object", properties: { n: { type: "number" } } };
    assert.deepEqual((await prompt("SHAPE", { format: { type: "json_schema", schema } })).info.structured, { n: 3 });
  },

  async "a session's own rules hold, in a fork too"() {
    await ok(client.session.update({ sessionID, permission: [{ permission: "bash", pattern: "touch *", action: "deny" }] }));
    sessionID = (await ok(client.session.fork({ sessionID }))).id;
    await prompt("TOUCH denied");
    assert.match(lastRequest(), /touch made.txt is denied/);
  },

  async "commands, the shell and summaries run"() {
    await ok(client.session.command({ sessionID, command: "greet", arguments: "you" }));
    assert.match(lastRequest(), /HELLO to you/);
    assert.equal((await next("command.executed")).arguments, "you");
    const ran = await ok(client.session.shell({ sessionID, agent: "build", command: "echo $((6 * 7))" }));
    assert.equal(ran.parts.find((p) => p.type === "tool").state.output.trim(), "42");
    for (const n of [1, 2, 3]) await ok(client.session.shell({ sessionID, agent: "build", command: `seq ${n} 3000` }));
    await ok(client.session.summarize({ sessionID, providerID: "scripted", modelID: "model" }));
    await until("session.compacted");
    await until("session.idle");
    assert.equal((await ok(client.session.status()))[sessionID], undefined);
  },

  async "sessions are renamed, found and deleted"() {
    await ok(client.session.update({ sessionID, title: "A Needle", metadata: { ticket: 7 } }));
    assert.deepEqual((await ok(client.session.list({ search: "needle" }))).map((s) => [s.id, s.metadata]), [[sessionID, { ticket: 7 }]]);
    await start("HANG");
    await until("message.part.delta");
    await ok(client.session.delete({ sessionID }));
    assert.equal((await next("session.deleted")).info.id, sessionID);
  },

  async "the set-up is described, and can be changed without a file"() {
    assert.equal((await ok(client.app.agents()))[0].name, "sisyphus");
    assert.deepEqual((await ok(client.command.list())).find((c) => c.name === "greet").hints, ["$ARGUMENTS"]);
    assert.equal((await ok(client.config.providers())).default.scripted, "model");
    await ok(client.auth.set({ providerID: "anthropic", auth: { type: "api", key: "sk-not-a-real-key" } }));
    const providers = await ok(client.provider.list());
    assert.deepEqual(providers.connected.sort(), ["anthropic", "scripted"]);
    assert.doesNotMatch(JSON.stringify(providers), /not-a-real-key/);
    await ok(client.auth.remove({ providerID: "anthropic" }));
    await refused(client.config.update({ config: { permission: 3 } }), 400, "BadRequest");
    await ok(client.config.update({ config: { default_agent: "build" } }));
    assert.equal((await prompt("HELLO")).info.agent, "build");
    assert.doesNotMatch(read("opencode.json"), /default_agent/);
  },

  async "another project has its own sessions, trust and events"() {
    const directory = realpathSync(OTHER);
    writeFileSync(`${directory}/opencode.json`, JSON.stringify({ sandbox: { mode: "off" } }));
    const other = createOpencodeClient({ baseUrl, headers, directory });
    const everywhere = (await client.global.event()).stream;
    await everywhere.next();
    const { id } = await ok(other.session.create());
    const { value } = await everywhere.next();
    assert.deepEqual([value.directory, value.payload.type], [directory, "session.created"]);
    assert.deepEqual((await ok(other.session.list())).map((s) => s.id), [id]);
    assert.equal((await ok(other.config.get())).sandbox.mode, "auto");
    assert.equal((await ok(client.project.list())).length, 2);
    assert.equal((await prompt("HELLO", { sessionID: id })).info.path.cwd, directory);
    await ok(client.instance.dispose());
    assert.ok((await until("server.instance.disposed")).every((e) => e.properties.sessionID !== id));
  },
};

for (const [name, test] of Object.entries(tests)) {
  console.log(name);
  sessionID = (await ok(client.session.create())).id;
  while ((await next("session.created")).sessionID !== sessionID);
  await test();
  for (const m of (await client.session.messages({ sessionID })).data ?? []) sample("sdk.SessionMessagesResponses[200][number]", m);
}
sample("sdk.SessionListResponse", await ok(client.session.list()));
sample("sdk.AppAgentsResponse", await ok(client.app.agents()));
sample("sdk.AppSkillsResponse", await ok(client.app.skills()));
sample("sdk.CommandListResponse", await ok(client.command.list()));
sample("sdk.ConfigProvidersResponse", await ok(client.config.providers()));
sample("sdk.PathGetResponse", await ok(client.path.get()));
sample("sdk.ProjectListResponse", await ok(client.project.list()));
sample("sdk.GlobalHealthResponse", await ok(client.global.health()));
checkSamples();
process.exit(0);
