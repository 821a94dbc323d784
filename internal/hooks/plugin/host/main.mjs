// The plugin host: it loads OpenCode's plugins and custom tools, and calls them when reeve asks.
import { existsSync, readFileSync, statSync } from "node:fs";
import * as module from "node:module";
import { basename, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { format } from "node:util";
import { call, describe, notify, serve } from "./channel.mjs";
import { client, deliver, serverUrl } from "./client.mjs";
import { provide, providersOf } from "./providers.mjs";
import { parseArgs, toJSONSchema } from "./schema.mjs";
import { $ } from "./shell.mjs";

/**
 * A plugin module, or a file of tools.
 * @typedef {{name: string, hooks: Record<string, any>[], tools: Map<string, any>}} Unit
 */

/** @type {Map<string, Unit>} */
const units = new Map();
/** @type {Set<Promise<void>>} the event handlers that have not finished */
const handling = new Set();
/** @type {{directory: string, worktree: string, project: object}} */
let place;

/** @type {(text: string) => void} */
const warn = (text) => notify("warn", { text });

/** @param {typeof place & {modules: string}} params */
function start({ modules, ...rest }) {
  place = rest;
  process.chdir(place.directory);
  process.env.PWD = place.directory;
  if (process.versions.bun) return;
  if (!module.register) throw new Error(`Node ${process.version} is too old; plugins need 20.6 or later, or Bun`);
  module.register("./loader.mjs", import.meta.url, { data: { modules } });
}

/**
 * Returns the file to import for a file or a package's folder.
 * @param {string} path
 */
function entryOf(path) {
  if (!statSync(path).isDirectory()) return path;
  const manifest = join(path, "package.json");
  const { exports, main } = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")) : { exports: null, main: null };
  let entry = exports?.["./server"] ?? exports?.["."] ?? exports;
  while (entry && typeof entry === "object") entry = entry.import ?? entry.default ?? entry.require;
  const found = [entry, main, `${main}.js`, "index.ts", "index.js"].find((file) => file && existsSync(join(path, file)));
  if (!found) throw new Error(`${path} has no entry point`);
  return join(path, found);
}

/**
 * @param {Record<string, any>} exported
 * @param {object | null} options
 */
async function instantiate(exported, options) {
  const server = exported.default?.server;
  const functions = new Set(server ? [server] : Object.values(exported).filter((value) => typeof value === "function"));
  if (functions.size === 0) throw new Error("it exports no function");
  const input = {
    ...place, client, serverUrl, $: /** @type {any} */ (globalThis).Bun?.$ ?? $,
    experimental_workspace: { register: () => warn("a plugin's workspace adaptor is not supported") },
  };
  const hooks = [];
  for (const create of functions) hooks.push((await create(input, options ?? undefined)) ?? {});
  return hooks;
}

/**
 * @param {string} path
 * @param {Record<string, any>} exported
 */
function toolsOf(path, exported) {
  const file = basename(path, extname(path));
  const tools = Object.entries(exported).filter(([, value]) => typeof value?.execute === "function");
  return Object.fromEntries(tools.map(([name, tool]) => [name === "default" ? file : `${file}_${name}`, tool]));
}

/** @param {{path: string, name: string, options: object | null, toolsOnly: boolean}} params */
async function load({ path, name, options, toolsOnly }) {
  const exported = await import(pathToFileURL(entryOf(path)).href);
  const hooks = toolsOnly ? [{ tool: toolsOf(path, exported) }] : await instantiate(exported, options);
  const tools = new Map(hooks.flatMap((h) => Object.entries(h.tool ?? {})));
  const described = [...tools].map(([id, tool]) => ({ name: id, description: String(tool.description ?? ""), schema: toJSONSchema(tool.args) }));
  units.set(path, { name, hooks, tools });
  const names = new Set(hooks.flatMap((h) => Object.keys(h).filter((key) => h[key])));
  if (hooks.some((h) => h.auth?.methods?.some((/** @type {any} */ method) => method.authorize))) names.add("auth.methods");
  return { hooks: [...names], tools: described, providers: providersOf(hooks) };
}

/**
 * Calls a plugin's hook, and returns the fields of the output that it changed.
 * @param {{path: string, name: string, input: object, output: Record<string, unknown>}} params
 */
async function hook({ path, name, input, output }) {
  const before = new Map(Object.entries(output).map(([key, value]) => [key, JSON.stringify(value)]));
  for (const hooks of units.get(path)?.hooks ?? []) {
    await (name === "config" ? hooks.config?.(output) : hooks[name]?.(input, output));
  }
  return Object.fromEntries(Object.entries(output).filter(([key, value]) => JSON.stringify(value) !== before.get(key)));
}

/**
 * @param {{path: string, name: string, args: Record<string, unknown>, token: string, context: object}} params
 * @param {AbortSignal} abort
 */
async function execute({ path, name, args, token, context }, abort) {
  const tool = units.get(path)?.tools.get(name);
  const said = {};
  const result = await tool.execute(parseArgs(tool.args, args), {
    ...context, abort,
    metadata: (/** @type {object} */ more) => void Object.assign(said, more),
    ask: (/** @type {any} */ { permission, patterns }) => call("ask", { token, permission, patterns }),
  });
  if (typeof result?.output === "string") return { ...said, ...result };
  return { ...said, output: typeof result === "string" ? result : (JSON.stringify(result) ?? "") };
}

/**
 * Starts a hook of every plugin, without waiting for it.
 * @param {string} name
 * @param {object} [input]
 */
function broadcast(name, input) {
  for (const unit of units.values()) {
    for (const hooks of unit.hooks.filter((h) => h[name])) {
      const work = (async () => void (await hooks[name](structuredClone(input))))()
        .catch((error) => warn(`plugin ${unit.name}: ${name} failed: ${describe(error)}`))
        .finally(() => handling.delete(work));
      handling.add(work);
    }
  }
}

/** @param {object} frame */
function event(frame) {
  deliver(frame);
  broadcast("event", { event: frame });
}

async function dispose() {
  await Promise.all(handling);
  broadcast("dispose");
  await Promise.all(handling);
}

for (const level of /** @type {const} */ (["debug", "log", "info", "warn", "error"])) {
  console[level] = (...values) => notify("log", { level, message: format(...values) });
}
// One plugin's stray timer or promise must not take the others' guards down with it.
for (const kind of ["uncaughtException", "unhandledRejection"]) {
  process.on(kind, (error) => warn(`a plugin threw outside any hook: ${describe(error)} ${/at .*/.exec(error?.stack)?.[0] ?? ""}`));
}
serve({
  start, load, hook, execute, event, dispose, ping: () => null,
  provide: ({ path, provider, auth }) => provide(units.get(path)?.hooks ?? [], provider, auth),
});
