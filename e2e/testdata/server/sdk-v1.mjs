import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createOpencode } from "@opencode-ai/sdk";
import { follow, read, say, textOf } from "./follow.mjs";

const { client, server } = await createOpencode({ port: 0, timeout: 60_000, config: { default_agent: "build" } });
process.on("exit", () => server.close());
const ok = async (call) => {
  const { data, error } = await call;
  assert.ifError(error);
  return data;
};
const until = follow((await client.event.subscribe()).stream);
await until("server.connected");
const path = { id: (await ok(client.session.create())).id };
const start = (text) => ok(client.session.promptAsync({ path, body: { parts: say(text) } }));

const hello = await ok(client.session.prompt({ path, body: { parts: say("HELLO") } }));
assert.equal(textOf(hello), "Hello there, my friend");
assert.equal(hello.info.agent, "build");
assert.ok((await until("session.idle")).filter((e) => e.type === "message.part.delta").length > 3);

await start("TOUCH");
const permissionID = (await until("permission.asked")).at(-1).properties.id;
await ok(client.postSessionIdPermissionsPermissionId({ path: { ...path, permissionID }, body: { response: "once" } }));
await until("session.idle");
assert.ok(existsSync("made.txt"));

await start("HANG");
await until("message.part.delta");
await ok(client.session.abort({ path }));
assert.equal((await until("session.error")).at(-1).properties.error.name, "MessageAbortedError");

const edited = await ok(client.session.prompt({ path, body: { parts: say("EDIT") } }));
const fork = await ok(client.session.fork({ path, body: {} }));
assert.equal(textOf((await ok(client.session.messages({ path: { id: fork.id } }))).at(-1)), "Edited.");
await ok(client.session.revert({ path, body: { messageID: edited.info.id } }));
assert.equal(read("notes.txt"), "one\n");
await ok(client.session.unrevert({ path }));
assert.equal(read("notes.txt"), "two\n");
process.exit(0);
