// Shared by the SDK scripts.
import { readFileSync } from "node:fs";

setTimeout(() => { throw new Error("the script took too long"); }, 300_000).unref();

export const say = (text) => [{ type: "text", text }];
export const textOf = (message) => message.parts.filter((p) => p.type === "text").map((p) => p.text).join("");
export const read = (path) => readFileSync(path, "utf8");

/** Reads a stream's events on demand: until(type) returns those up to the next of that type. */
export function follow(stream) {
  return async function until(type) {
    const events = [];
    while (events.at(-1)?.type !== type) {
      const { value, done } = await stream.next();
      if (done) throw new Error(`the stream ended before ${type}`);
      events.push(value);
    }
    return events;
  };
}
