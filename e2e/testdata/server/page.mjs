import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { read } from "./follow.mjs";

const { SERVER, PASSWORD, HOME, CHROMIUM, SCREENSHOTS } = process.env;
const desktop = { width: 1360, height: 860 }, phone = { width: 390, height: 800 };
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
const page = await browser.newPage({ viewport: desktop });
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
page.on("request", (request) => request.url().startsWith(SERVER) || problems.push(`loaded ${request.url()}`));
const see = (selector) => page.locator(selector).first().waitFor();
const follow = (name) => page.getByRole("link", { name, exact: true }).click();

/** Checks that the view fits a phone in the dark and a desktop in the light. */
async function look(name) {
  for (const [viewport, colorScheme] of [[phone, "dark"], [desktop, "light"]]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const overflow = await page.evaluate(() => [...document.querySelectorAll("html, .scroll")].some((e) => e.scrollWidth > e.clientWidth));
    assert.ok(!overflow, `${name} scrolls sideways at ${viewport.width} px`);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}-${viewport.width}.png` });
  }
}

// A prompt, its approval, and a reply whose markup stays text.
await page.goto(read(`${HOME}/opened`));
await see(".empty");
await look("home");
await page.getByLabel("Prompt").fill("Make a survey of the accounts code");
await page.getByLabel("Check").fill("test -s NOTES.md");
await page.getByRole("button", { name: "Send" }).click();
await see(".ask pre:text('touch surveyed.txt')");
await see(".call .diff");
await page.getByRole("button", { name: "Reject" }).dispatchEvent("click", { detail: 2 }); // the rest of a double click answers nothing
await look("approval");
await page.getByRole("button", { name: "Allow once" }).click();
await see(".pointer [data-status=proven]");
assert.ok(existsSync("surveyed.txt"));
await see(".prose li li p:text-is('in reply(*args, **kwargs)')");
await see(".prose td:text-is('int | null')");
await see(".prose p:has-text('<img src=x')");
assert.equal(await page.locator(".prose :is(img, a)").count(), 0);
await look("chat");
await page.locator(".tabs").getByText("Changes").click();
await see(".file:has-text('NOTES.md') .added");

// A plan, from its live graph through its tournament to its receipt.
await follow("New session");
await page.getByLabel("Plan file").fill("plan.yaml");
await page.getByRole("button", { name: "Run plan" }).click();
await see("[data-step=docs][data-status=passed]");
await see("[data-step=api][data-status=working]");
await see("[data-step=release][data-status=waiting]");
assert.equal(await page.locator(".canvas path[d^=M]").count(), 4);
await look("plan");
writeFileSync(`${HOME}/go-on`, "");
await see(".to-receipt");
await see(".attempt[data-status=winner] .added:has-text('row[2]')");
await see(".attempt[data-status=passed] .added:has-text('zip')");
await see(".attempt[data-status=failed] .added:has-text('<script>')");
await look("tournament");
await page.locator(".to-receipt").click();
await see(".verdict[data-status=proven]");
assert.equal(await page.locator(".criterion").count(), 4);
await see(".experiment .run:has-text('Without the change'):has-text('fails')");
await look("receipt");
await follow("Agents");
await see(".track .bar.tool");
assert.equal(await page.locator(".track").count(), 6);
await look("agents");
await follow("Audit log");
await see(".audit:has([data-status=denied]):has-text('secrets/key.txt')");
await see(".audit:has([data-status=allowed]):has-text('touch surveyed.txt')");
await look("audit");
assert.equal(await page.evaluate(() => window.injected), undefined);
assert.deepEqual(problems, []);

// The ticket is spent, so another visitor needs the password.
const visitor = await browser.newPage({ viewport: phone });
await visitor.goto(read(`${HOME}/opened`));
await visitor.getByLabel("Password").fill(PASSWORD);
await visitor.getByRole("button", { name: "Sign in" }).click();
await visitor.getByRole("button", { name: "Sessions" }).click();
await visitor.getByRole("link", { name: "Make a survey" }).click();
await visitor.getByText("Findings").waitFor();
await browser.close();
