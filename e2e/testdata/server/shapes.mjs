// Holds what the server really sent to the SDK's own type declarations.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const samples = new Map();

/** Keeps one value of each shape that should be of a type, written in terms of the module `sdk`. */
export function sample(type, value) {
  const shape = JSON.stringify(value, (key, v) => (typeof v === "object" || ["type", "status", "name"].includes(key) ? v : typeof v));
  samples.set(type + shape, [type, value]);
}

export function checkSamples() {
  const lines = [...samples.values()].map(([type, value], n) => `const v${n} = exactly(${JSON.stringify(value)}); const t${n}: ${type} = v${n};`);
  writeFileSync(here("samples.mts"), `import type * as sdk from "@opencode-ai/sdk/v2";
    type Mutable<T> = { -readonly [K in keyof T]: Mutable<T[K]> };
    declare function exactly<const T>(value: T): Mutable<T>;\n${lines.join("\n")}`);
  execFileSync(here("node_modules/.bin/tsc"), ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", here("samples.mts")], { stdio: "inherit" });
}
