// The host's line to reeve: JSON-RPC, read from standard input and written to
// descriptor 3, where nothing that a plugin prints can get in between.
import { writeSync } from "node:fs";
import { createInterface } from "node:readline";

const output = 3;

/** @type {Map<number, {resolve(result: any): void, reject(error: Error): void}>} */
const waiting = new Map();
/** @type {Map<number, AbortController>} */
const running = new Map();
let lastID = 0;

/** @param {object} message */
function send(message) {
  const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message }, plain)}\n`);
  for (let sent = 0; sent < line.length; ) {
    try {
      sent += writeSync(output, line, sent);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") process.exit(1);
    }
  }
}

/** @type {(key: string, value: unknown) => unknown} */
const plain = (_, value) => (typeof value === "bigint" ? String(value) : value);

/** @type {(error: unknown) => string} */
export const describe = (error) => String(/** @type {any} */ (error)?.message || error);

/** @type {(method: string, params?: object) => void} */
export const notify = (method, params) => send({ method, params });

/** @type {(method: string, params: object) => Promise<any>} */
export const call = (method, params) =>
  new Promise((resolve, reject) => {
    waiting.set(++lastID, { resolve, reject });
    send({ id: lastID, method, params });
  });

/** @typedef {Record<string, (params: any, signal: AbortSignal) => unknown>} Methods */

/**
 * @param {Methods} methods
 * @param {{id?: number, method: string, params: any}} request
 */
async function answer(methods, { id, method, params }) {
  const controller = new AbortController();
  if (id === undefined) return void methods[method](params, controller.signal);
  running.set(id, controller);
  try {
    send({ id, result: (await methods[method](params, controller.signal)) ?? null });
  } catch (error) {
    send({ id, error: { code: -32603, message: describe(error) } });
  } finally {
    running.delete(id);
  }
}

/**
 * Answers reeve until it hangs up, and then ends the process.
 * @param {Methods} methods
 */
export function serve(methods) {
  const lines = createInterface({ input: process.stdin });
  lines.on("close", () => process.exit(0));
  lines.on("line", (line) => {
    const message = JSON.parse(line);
    if (message.method === "$/cancel_request") return running.get(message.params.requestId)?.abort();
    if (message.method) return void answer(methods, message);
    const asker = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.error) asker?.reject(new Error(message.error.message));
    else asker?.resolve(message.result);
  });
}
