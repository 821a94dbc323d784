import assert from "node:assert/strict";
import { close, command, follow, look, page, press, see, send, signIn } from "./browser.mjs";
import { read } from "./follow.mjs";

const stored = () => read(`${process.env.HOME}/.local/share/reeve/auth.json`);
/** Returns the path of the file that an action has the browser save. */
async function saved(action) {
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  return download.path();
}
await signIn();

// Another program's session comes in as text, and goes out as Markdown or as JSON that can come in again.
await follow("Import");
await see("li:has-text('1 session from Claude Code')");
await look("import");
await press("Import");
await see(".toast:has-text('Imported 1 session')");
await page.locator(".sessions a:has-text('An <b>old</b> question')").click();
assert.match(read(await saved(() => press("Export"))), /## You\n\nAn <b>old<\/b> question/);
await look("export");
const file = await saved(() => send("/export copy.json"));
await command("delete", JSON.parse(read(file)).info.id);
await see("h1:text-is('New session')");
await send("/import");
await page.getByLabel("An exported session").setInputFiles({ name: "bad.json", mimeType: "text/plain", buffer: Buffer.from("{") });
await see(".toast:has-text('bad.json is not JSON')");
await page.getByLabel("An exported session").setInputFiles(file);
await see("h1:has-text('old')");

// A key is vetted and stored, and its provider's models are offered.
await follow("Providers");
await see("li:has-text('No local model server answers')");
await page.locator("li:has(strong:text-is('anthropic'))").getByText("Add a key").click();
await page.getByLabel("API key").fill("two words");
await press("Save");
await see("dialog .problem:has-text('not an API key')");
await page.getByLabel("API key").fill("sk-ant-made-up");
await press("Save");
await page.locator("option:has-text('anthropic/')").first().waitFor({ state: "attached" });
assert.match(stored(), /sk-ant-made-up/);

// A sign-in can be cancelled, and ends by itself when the browser comes back, or with a pasted answer.
await press("Sign in with OpenRouter");
await press("Cancel");
await see(".toast:has-text('cancelled')");
await press("Sign in with OpenRouter");
await see("dialog");
await look("sign-in");
await follow("Open the sign-in page");
await see(".toast:has-text('Signed in to OpenRouter')");
assert.match(stored(), /sk-or-made-up/);

await press("Continue with ChatGPT");
await page.getByLabel("The answer").fill("nonsense");
await press("Save");
await see("dialog .problem:has-text('not the sign-in')");
const address = await page.getByRole("link", { name: "Open the sign-in page" }).getAttribute("href");
await page.getByLabel("The answer").fill((await fetch(address, { redirect: "manual" })).headers.get("location"));
await press("Save");
await page.locator("dialog").waitFor({ state: "detached" });
assert.match(stored(), /made-up-refresh/);

await close();
