// A browser on the server's page, and the ways to drive it.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const { SERVER, PASSWORD, CHROMIUM, SCREENSHOTS } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
export const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
page.setDefaultTimeout(60_000);
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
export const see = (selector) => page.locator(selector).first().waitFor();
export const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
export const tab = (name) => page.locator(".tabs").getByText(name).click();
export const press = (name) => page.getByRole("button", { name, exact: true }).click();
const prompt = page.getByLabel("Prompt");
export const draftIs = (text) => page.waitForFunction((want) => document.querySelector("textarea").value === want, text);
export const send = async (text) => (await prompt.fill(text), prompt.press("Enter"));
export const command = async (name, body) => (await fetch(`${SERVER}/reeve/v1/${name}`, {
  method: "POST", body: JSON.stringify(body), headers: { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}` },
})).json();

/** Checks that the view fits a phone and a desktop. */
export async function look(name) {
  for (const width of [390, 1200]) {
    await page.setViewportSize({ width, height: 800 });
    assert.ok(await page.evaluate(() => [...document.querySelectorAll("html, .scroll")].every((e) => e.scrollWidth <= e.clientWidth)), `${name} scrolls sideways`);
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}-${width}.png` });
  }
}

export async function signIn() {
  await page.goto(SERVER);
  await page.getByLabel("Password").fill(PASSWORD);
  await press("Sign in");
}

export async function close() {
  assert.deepEqual(problems, []);
  await browser.close();
}
