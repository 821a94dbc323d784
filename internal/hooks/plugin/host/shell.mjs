// Bun's `$` for Node, on the system's shell.
//
// A value is never written into the script. It is passed as an argument that the
// script refers to, so no value can be taken for syntax, in quotes or out of them.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

/** @typedef {{cwd?: string, env?: Record<string, string | undefined>, throws: boolean}} Settings */
/** @typedef {{script: string, args: string[], input?: Uint8Array | Blob | Response}} Command */

/**
 * Returns the quote that is open at the end of a script, or "".
 * @param {string} script
 */
function openQuote(script) {
  const open = [""]; // one for each level of $( )
  for (let i = 0; i < script.length; i++) {
    const c = script[i];
    const top = open.length - 1;
    if (c === open[top]) open[top] = "";
    else if (open[top] === "'") continue;
    else if (c === "\\") i++;
    else if (c === "(" && (open[top] === "" || script[i - 1] === "$")) open.push("");
    else if (c === ")" && open[top] === "" && top > 0) open.pop();
    else if ((c === '"' || c === "'") && open[top] === "") open[top] = c;
  }
  return open[open.length - 1];
}

/**
 * @param {Command} command
 * @param {any} value
 */
function interpolate(command, value) {
  const quote = openQuote(command.script);
  if (Array.isArray(value)) {
    value.forEach((item, i) => {
      command.script += i > 0 ? " " : "";
      interpolate(command, item);
    });
  } else if (typeof value?.raw === "string") {
    command.script += value.raw;
  } else if ((value instanceof Uint8Array || value instanceof Blob || value instanceof Response) && /<\s*$/.test(command.script)) {
    command.script = `${command.script.trimEnd()}&0`;
    command.input = value;
  } else {
    command.script += `${quote}"\${${command.args.push(String(value))}}"${quote}`;
  }
}

/**
 * @param {number} exitCode
 * @param {Buffer} stdout
 * @param {Buffer} stderr
 */
const outputOf = (exitCode, stdout, stderr) => ({
  exitCode, stdout, stderr,
  text: (/** @type {BufferEncoding} */ encoding = "utf8") => stdout.toString(encoding),
  json: () => JSON.parse(stdout.toString()),
  bytes: () => new Uint8Array(stdout),
  arrayBuffer: () => new Uint8Array(stdout).buffer,
  blob: () => new Blob([new Uint8Array(stdout)]),
});

/** @typedef {ReturnType<typeof outputOf>} Output */

/**
 * @param {Command} command
 * @param {Settings} settings
 * @returns {Promise<Output>}
 */
async function run({ script, args, input = new Uint8Array() }, { cwd, env, throws }) {
  const bytes = input instanceof Uint8Array ? input : new Uint8Array(await input.arrayBuffer());
  // Without --norc, bash takes Node's socket pair for a remote login and reads ~/.bashrc.
  const [program, ...flags] = existsSync("/bin/bash") ? ["/bin/bash", "--norc"] : ["/bin/sh"];
  const child = spawn(program, [...flags, "-c", script, "$", ...args], { cwd, env });
  child.stdin.on("error", () => {}).end(bytes); // a command need not read its input
  const [exitCode, stdout, stderr] = await Promise.all([
    new Promise((resolve, reject) => child.on("error", reject).on("close", (code) => resolve(code ?? 128))),
    child.stdout.toArray(),
    child.stderr.toArray(),
  ]);
  const output = outputOf(exitCode, Buffer.concat(stdout), Buffer.concat(stderr));
  if (exitCode === 0 || !throws) return output;
  throw Object.assign(new Error(`Failed with exit code ${exitCode}`), { name: "ShellError" }, output);
}

/**
 * Returns a command that starts when it is first awaited, as Bun's do.
 * @param {Command} command
 * @param {Settings} settings
 */
function pending(command, settings) {
  /** @type {Promise<Output> | undefined} */
  let started;
  const result = () => (started ??= run(command, settings));
  const set = (/** @type {Partial<Settings>} */ more) => (Object.assign(settings, more), self);
  /** @type {Record<string, Function>} */
  const self = {
    // oxlint-disable-next-line unicorn/no-thenable -- being awaited is its purpose
    then: (/** @type {any} */ resolve, /** @type {any} */ reject) => result().then(resolve, reject),
    catch: (/** @type {any} */ reject) => result().catch(reject),
    finally: (/** @type {any} */ settled) => result().finally(settled),
    cwd: (/** @type {string} */ cwd) => set({ cwd }),
    env: (/** @type {Settings["env"]} */ env) => set({ env }),
    throws: (/** @type {boolean} */ throws) => set({ throws }),
    nothrow: () => set({ throws: false }),
    quiet: () => self, // nothing is echoed in any case
    text: async (/** @type {BufferEncoding} */ encoding) => (await result()).text(encoding),
    json: async () => (await result()).json(),
    bytes: async () => (await result()).bytes(),
    arrayBuffer: async () => (await result()).arrayBuffer(),
    blob: async () => (await result()).blob(),
    async *lines() {
      yield* (await result()).text().split(/\r?\n/);
    },
  };
  return self;
}

/**
 * @param {string} pattern
 * @returns {string[]}
 */
export function braces(pattern) {
  const [, head, choices, tail] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(pattern) ?? [];
  return choices ? [...new Set(choices.split(",").flatMap((choice) => braces(head + choice + tail)))] : [pattern];
}

/** @type {Settings} */
const defaults = { throws: true };

/**
 * @param {TemplateStringsArray} strings
 * @param {...unknown} values
 */
export function $(strings, ...values) {
  /** @type {Command} */
  const command = { script: strings.raw[0], args: [] };
  values.forEach((value, i) => {
    interpolate(command, value);
    command.script += strings.raw[i + 1];
  });
  return pending(command, { ...defaults });
}

const setDefault = (/** @type {Partial<Settings>} */ more) => (Object.assign(defaults, more), $);

$.cwd = (/** @type {string | undefined} */ cwd) => setDefault({ cwd });
$.env = (/** @type {Settings["env"]} */ env) => setDefault({ env });
$.throws = (/** @type {boolean} */ throws) => setDefault({ throws });
$.nothrow = () => setDefault({ throws: false });
$.escape = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
$.braces = braces;
