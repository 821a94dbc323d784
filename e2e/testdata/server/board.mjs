// The page and a terminal are one board.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { close, draftIs, follow, look, page, press, see, send, signIn, tab } from "./browser.mjs";
import { read } from "./follow.mjs";

const { REQ, HOME, TERMINAL } = process.env;
const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const tmux = (...args) => run("tmux", "-S", TERMINAL, ...args);
const hosts = () => run("ps", "-Aww", "-o", "pid=,args=").split("\n").filter((line) => line.includes(`${HOME}/.local/share/reeve/hosts`)).map((line) => parseInt(line, 10));
async function until(what, holds) {
  for (const end = Date.now() + 60_000; !holds(); await setTimeout(50)) assert.ok(Date.now() < end, `never saw ${what}`);
}
const onTerminal = (text) => until(text, () => tmux("capture-pane", "-p", "-S", "-").includes(text));
const open = async (title) => (await page.locator(".sessions").getByText(title).click(), see(`h1:has-text('${title}')`));
const begin = async () => (await follow("New session"), see("h1:text-is('New session')"));

// Three sessions at once, in three processes: the terminal's host, a detached job's, and the server.
const detached = run("reeve", "run", "--detach", "--check", "test -e DETACHED", "DETACHED");
await signIn();
await page.getByLabel("Worktree").fill("side");
await page.getByLabel("Mode", { exact: true }).selectOption("ask");
await send("SIDE");
await see("h1:text-is('SIDE')");
await follow("Board");
await see(".activity:has-text('SIDE'):has-text('needs you'):has-text('reeve/side')");
await see(".activity:has-text('TERMINAL'):has-text('needs you'):has-text('$0.0')");
await see(".activity:last-child:has-text('DETACHED') [data-status=working]");
await look("board");

// The terminal's session is answered, followed, steered and stopped from the page, and then given more.
await open("TERMINAL");
await see(".ask:has-text('touch asked')");
await press("Allow once");
await see(".prose:has-text('slowly, word by word')");
await send("a late thought");
await see(".waiting:has-text('a late thought')");
await press("Stop");
await draftIs("a late thought");
await see("button:text-is('Send')");
await send("MORE");
await onTerminal("More is done.");
assert.doesNotMatch(read(`${REQ}/MORE-1.txt`), /a late thought/);
await press("Undo");
await onTerminal("Another client has undone");

// A closed terminal and killed hosts lose nothing, not even a job's check.
tmux("kill-server");
await open("DETACHED");
await see(".tail:has-text('so far 42')");
await see("button:text-is('Steer')");
await page.getByLabel("Prompt").fill("QUEUED");
await press("Queue");
await see(".waiting:has-text('Queued: QUEUED')");
await until("the terminal's host to exit, though the page follows it", () => hosts().length === 1);
process.kill(hosts()[0], "SIGKILL");
await see(".waiting .problem:has-text('check test -e DETACHED'):has-text('QUEUED')");
await look("cut-off");
writeFileSync("DETACHED", "");
await press("Carry on");
await see(".pointer:has-text('Receipt')");
await see(".prose:has-text('The queued one ran')");
assert.match(run("reeve", "wait", detached), /The queued one ran/);

// A worktree's edit is approved, reviewed and merged.
await open("SIDE");
await see(".ask .added:has-text('on the side')");
await press("Allow once");
await see(".prose:has-text('The side is done')");
assert.ok(!existsSync("side.txt"));
await tab("Status");
await see("li:has-text('Branch'):has-text('reeve/side')");
await look("status");
await tab("Changes");
await follow("Uncommitted");
await see(".file:has-text('side.txt')");
await look("changes");
await press("Review");
await see(".prose:has-text('Nothing is wrong')");
await press("Finish");
await see("dialog:has-text('1 uncommitted file')");
await look("finish");
await press("Merge");
await see("header:has-text('its folder is gone')");
assert.equal(read("side.txt"), "on the side\n");

// A plan is edited before it is approved.
await begin();
await page.getByLabel("Mode", { exact: true }).selectOption("plan");
await send("PLAN");
await press("Edit the plan");
await page.getByLabel("The plan").fill("Do it my way.");
await look("plan-edit");
await page.locator(".ask input[type=radio]").first().check();
await press("Answer");
await see(".prose:has-text('As planned')");
assert.match(read(`${REQ}/last.txt`), /Do it my way\./);
await close();
