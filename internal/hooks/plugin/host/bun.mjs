// What plugins use most of the "bun" module, for Node.
import { existsSync, statSync } from "node:fs";
import { mkdir, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { delimiter, dirname, join, resolve } from "node:path";
import { braces } from "./shell.mjs";

export { setTimeout as sleep } from "node:timers/promises";
export { $ } from "./shell.mjs";
export const env = process.env;

const isFile = (/** @type {string} */ path) => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** @param {string} name */
export const file = (name) => ({
  name,
  get size() {
    return statSync(name, { throwIfNoEntry: false })?.size ?? 0;
  },
  exists: async () => isFile(name),
  text: () => readFile(name, "utf8"),
  json: async () => JSON.parse(await readFile(name, "utf8")),
  bytes: () => readFile(name),
  arrayBuffer: async () => new Uint8Array(await readFile(name)).buffer,
  write: (/** @type {Data} */ data) => write(name, data),
  delete: () => rm(name),
});

/** @typedef {string | Uint8Array | {arrayBuffer(): Promise<ArrayBuffer>}} Data */

/**
 * @param {string | {name: string}} target
 * @param {Data} data
 */
export async function write(target, data) {
  const path = typeof target === "string" ? target : target.name;
  const bytes = Buffer.from(typeof data === "string" || data instanceof Uint8Array ? data : new Uint8Array(await data.arrayBuffer()));
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, bytes);
  return bytes.length;
}

/** @param {string} program */
export function which(program) {
  return (env.PATH ?? "").split(delimiter).map((dir) => join(dir, program)).find((path) => existsSync(path)) ?? null;
}

/** @type {Record<string, string>} */
const wildcards = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

export class Glob {
  #pattern;

  /** @param {string} pattern */
  constructor(pattern) {
    const sources = braces(pattern).map((p) => p.replace(/\*\*\/|\*\*|[*?.+^$(){}|]/g, (mark) => wildcards[mark] ?? `\\${mark}`));
    this.#pattern = new RegExp(`^(?:${sources.join("|")})$`);
  }

  /** @param {string} path */
  match(path) {
    return this.#pattern.test(path);
  }

  /** @param {string | {cwd?: string, absolute?: boolean, dot?: boolean, onlyFiles?: boolean}} options */
  async *scan(options = {}) {
    const { cwd = ".", absolute = false, dot = false, onlyFiles = true } = typeof options === "string" ? { cwd: options } : options;
    for (const path of await readdir(cwd, { recursive: true })) {
      const full = resolve(cwd, path);
      if (this.match(path) && (dot || !/(^|\/)\./.test(path)) && (!onlyFiles || isFile(full))) yield absolute ? full : path;
    }
  }
}
