import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { close, command, draftIs, follow, look, page, press, see, send, signIn, tab } from "./browser.mjs";
import { read } from "./follow.mjs";

const { REQ } = process.env;

for (let n = 0; n < 205; n++) await command("create", { title: n ? `filler ${n}` : "the oldest" });
await signIn();
await page.getByLabel("Find a session").fill("oldest");
await page.getByRole("link", { name: "the oldest" }).click();
await page.getByLabel("Find a session").fill("");

// A draft keeps its check and its agent.
await see("h1:text-is('the oldest')");
await page.getByLabel("Check").fill("test -s long.txt");
await page.getByLabel("Agent").selectOption("build");
await follow("New session");
await see("h1:text-is('New session')");
await page.goBack();
await see("h1:text-is('the oldest')");
assert.deepEqual([await page.getByLabel("Check").inputValue(), await page.getByLabel("Agent").inputValue()], ["test -s long.txt", "build"]);

// A reload shows the whole reply. A steer waits in sight, and Stop hands it back.
await follow("New session");
await see("h1:text-is('New session')");
await send("SLOW");
await see(".prose:has-text('The reply begins')");
await page.getByLabel("Prompt").fill("for afterwards");
await press("Queue");
await see(".waiting:has-text('Queued: for afterwards')");
await page.reload();
await see(".prose:has-text('The reply begins')");
await press("Cancel");
await draftIs("for afterwards");
await see("button:text-is('Steer')");
await send("a late thought");
await see(".waiting:has-text('a late thought')");
await look("steer");
await press("Stop");
await draftIs("a late thought");
await see("button:text-is('Send')");

// Words after a command that takes none are kept.
await send("/compact but keep this");
await see(".toast:has-text('takes nothing')");
await draftIs("/compact but keep this");

// A picked model, a typed answer, and every kind of change.
await page.getByLabel("Model").selectOption({ label: "scripted/other" });
await send("FILES");
await page.getByLabel("Red").check();
await page.getByLabel("Blue").check();
assert.ok(await page.getByLabel("Red").isChecked());
await page.getByLabel("Your own answer").fill("Teal");
await press("Answer");
await see(".prose:has-text('The files are done')");
assert.doesNotMatch(read(`${REQ}/FILES-3.txt`), /a late thought|"Red"\.|Red, /);
assert.match(read(`${REQ}/FILES-3.txt`), /Teal/);
assert.equal(JSON.parse(read(`${REQ}/FILES-3.json`)).model, "other");
await see("button:text-is('Undo')");
await page.getByLabel("Find a session").fill("files are done");
await page.waitForFunction(() => document.querySelectorAll(".sessions a").length === 1);
await page.getByLabel("Find a session").fill("");
await look("controls");
await tab("Changes");
await see(".file:has-text('edited.txt'):has-text('renamed from draft.txt') .added:has-text('one more')");
await see(".file:has-text('new.txt'):has-text('renamed from old.txt')");
await see(".file:has-text('tool.sh'):has-text('644 → 755')");
assert.equal(await page.locator(".file").count(), 4);
await page.getByRole("button", { name: "Show more" }).click();
await see(".added:has-text('05000')");
await follow("Chat");
await send("/undo");
await draftIs("FILES");
assert.ok(!existsSync("long.txt"));
await press("Redo");
await see(".toast:has-text('Reversed')");
assert.ok(existsSync("long.txt"));
page.once("dialog", (dialog) => dialog.accept());
await press("Delete");
await see("h1:text-is('New session')");

// One plan for a double click. Its approval has the diff and is audited, and its failure is marked.
await page.getByLabel("Plan file").fill("plan.yaml");
await page.getByRole("button", { name: "Run plan" }).dblclick();
await see(".ask .added:has-text('to be approved')");
await press("Allow once");
await see(".to-receipt");
await see(".attempt[data-status=failed]:has-text('2 lines')");
await follow("Agents");
await see(".lane:has-text('doomed') .mark[data-status=failed]");
await see(".lane:has-text('gated') .mark[data-status=done]");
await follow("Audit log");
await see(".audit:has([data-status=allowed]):has-text('gated')");
assert.equal((await command("sessions", {})).filter((s) => s.title.includes("gated")).length, 1);

// An approval for the session is not asked for again.
await follow("New session");
await see("h1:text-is('New session')");
await send("TWICE");
await see(".ask:has-text('touch one')");
await look("approval");
await press("For this session");
await see(".prose:has-text('Both are made')");
assert.deepEqual(await command("approvals", null) ?? [], []);

// A fork keeps the mode.
await page.getByLabel("Mode", { exact: true }).selectOption("ask");
const original = page.url();
await press("Fork here");
await draftIs("TWICE");
assert.notEqual(page.url(), original);
assert.equal(await page.getByLabel("Mode", { exact: true }).inputValue(), "ask");

// Work that a plain `reeve run` does cannot be reached. The page says so, and keeps the words.
const run = spawn("reeve", ["run", "ELSEWHERE"], { stdio: "ignore" });
await follow("Board");
await see(".activity:has-text('ELSEWHERE'):has-text('working elsewhere')");
await follow("ELSEWHERE");
await see("button:text-is('Steer')");
await send("keep these words");
await see(".toast:has-text('at work in another reeve')");
await draftIs("keep these words");
run.kill();

await close();
