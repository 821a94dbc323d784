// Node's module hooks, which make it take the source that Bun takes: TypeScript,
// imports without a file ending, and Bun's own names.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import * as module from "node:module";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** A file in the folder where `reeve plugin install` puts what plugins share. */
let shared = "";

/** @type {import("node:module").InitializeHook<{modules: string}>} */
export function initialize({ modules }) {
  shared = join(modules, "..", "index.js");
}

/** @type {Record<string, string>} what stands in for a module that is not installed */
const standIns = { bun: "./bun.mjs", "@opencode-ai/plugin": "./tool.mjs", "@opencode-ai/plugin/tool": "./tool.mjs", zod: "./zod.mjs" };

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  /** @type {[string, string | undefined][]} */
  const tries = specifier === "bun" ? [] : [[specifier, context.parentURL]];
  if (/^[./]/.test(specifier)) {
    const stem = specifier.replace(/\.js$/, "");
    for (const ending of [".ts", ".js", "/index.ts", "/index.js"]) tries.push([stem + ending, context.parentURL]);
  } else if (specifier !== "bun") {
    tries.push([specifier, pathToFileURL(shared).href]);
  }
  if (Object.hasOwn(standIns, specifier)) tries.push([standIns[specifier], import.meta.url]);
  let failure;
  for (const [name, parentURL] of tries) {
    try {
      return await next(name, { ...context, parentURL });
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** @type {import("node:module").LoadHook} */
export async function load(url, context, next) {
  const path = url.startsWith("file:") ? fileURLToPath(url) : "";
  const esm = (/** @type {string} */ source) => ({ format: "module", source, shortCircuit: true });
  if (path.endsWith(".json") && !context.importAttributes?.type) return esm(`export default ${readFileSync(path, "utf8")}`);
  if (/\.m?ts$/.test(path)) return esm(withBunNames(transpile(readFileSync(path, "utf8"), path), path));
  if (path.endsWith(".js")) {
    const source = readFileSync(path, "utf8");
    const local = !path.includes("/node_modules/");
    if (local ? /^\s*(import\s|export\s)/m.test(source) : context.format === "module") return esm(withBunNames(source, path));
  }
  return next(url, context);
}

/**
 * Defines, on the first line, the names that Bun gives every module. A global `Bun`
 * would do less well: libraries that find one assume the rest of it.
 * @param {string} source
 * @param {string} path
 */
function withBunNames(source, path) {
  const definitions = {
    Bun: 'import * as Bun from "bun";',
    require: 'import { createRequire as __reeveRequire } from "node:module"; const require = __reeveRequire(import.meta.url);',
    __dirname: `const __dirname = ${JSON.stringify(dirname(path))};`,
    __filename: `const __filename = ${JSON.stringify(path)};`,
  };
  let prelude = source.includes("import.meta.dir") ? `import.meta.dir = ${JSON.stringify(dirname(path))};` : "";
  for (const [name, definition] of Object.entries(definitions)) {
    const handled = new RegExp(`\\b(typeof|const|let|var|function|import|as)\\s+${name}\\b|\\b${name}\\s*=[^=]|\\b${name}\\s*\\}\\s*(from|=)`);
    if (source.includes(name) && !handled.test(source)) prelude += definition;
  }
  return prelude + source.replace(/^#!.*/, "");
}

/** @type {Record<string, (library: any, source: string, path: string) => string>} the quickest to load first */
const transpilers = {
  sucrase: (sucrase, source, filePath) => sucrase.transform(source, { transforms: ["typescript"], disableESTransforms: true, filePath }).code,
  esbuild: (esbuild, source, sourcefile) => esbuild.transformSync(source, { loader: "ts", sourcefile }).code,
  typescript: (ts, source) => ts.transpileModule(source, { compilerOptions: { module: "esnext", target: "es2022" } }).outputText,
};

/**
 * Returns a library that is installed for plugins, beside the file, or as the `tsc` on the path.
 * The working folder is not searched: it may be a stranger's project.
 * @param {string} name
 * @param {string} path
 */
function findLibrary(name, path) {
  const compilers = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, "tsc"));
  for (const from of [shared, path, ...compilers.filter((file) => existsSync(file)).map((file) => realpathSync(file))]) {
    try {
      const library = module.createRequire(from)(name);
      if (name !== "typescript" || library.transpileModule) return library;
    } catch {
      // It is not there.
    }
  }
}

/**
 * @param {string} source
 * @param {string} path
 */
function transpile(source, path) {
  for (const [name, transform] of Object.entries(transpilers)) {
    const library = findLibrary(name, path);
    if (library) return transform(library, source, path);
  }
  // Node's own comes last, since it keeps an import of types that is not marked as one.
  const strip = /** @type {any} */ (module).stripTypeScriptTypes;
  if (strip) return strip(source);
  throw new Error(`Node ${process.version} cannot run TypeScript by itself; run \`reeve plugin install\`, or install Bun or Node 22.13 or later`);
}
