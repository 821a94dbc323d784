// What can be done to a session as a whole, from its heading or as a slash command.

import { command, order } from "./api.js";
import { download, toast } from "./dom.js";
import { link } from "./format.js";

/**
 * Says what an undo or a redo did, and what it could not do.
 * @param {string} headline
 * @param {Rewound} done
 */
function report(headline, { spared = [], failed = [], notes = [] }) {
  const left = [...spared, ...failed].map(({ path, reason }) => `${path}: ${reason}`);
  toast([headline, ...left.slice(0, 10), ...notes].join("\n"));
}

/**
 * Takes back the last prompt, or all since an earlier one, and returns the text to offer again.
 * @param {string} session
 * @param {{what?: string, from?: string}} [how] what is files, conversation, both or force
 * @returns {Promise<string>}
 */
export async function undo(session, { what = "", from } = {}) {
  if (!["", "files", "conversation", "both", "force"].includes(what)) throw new Error("/undo takes files, conversation, both or force.");
  const rewind = { session, from, files: what !== "conversation", conversation: what !== "files", force: what === "force" };
  /** @type {Rewound} */
  const done = await command("undo", rewind, { session });
  report(`Took back${done.short ? " in part" : ""}: ${done.prompt.slice(0, 80)}`, done);
  return rewind.conversation ? done.prompt : "";
}

/** @param {string} session */
export async function redo(session) {
  /** @type {Rewound} */
  const done = await order("redo", session);
  report(`Reversed the last undo${done.short ? " in part" : ""}.`, done);
}

/** @param {Session} session */
export async function remove({ id, title }) {
  if (confirm(`Delete "${title || "Untitled"}" for good? Its changes to files stay, and can no longer be undone.`)) await order("delete", id);
}

/**
 * Goes on in a copy of a session, and returns its id.
 * @param {string} session
 * @param {string} before the message at which the copy ends, if it is not to be whole
 * @returns {Promise<string>}
 */
export async function fork(session, before = "") {
  const { id } = await command("fork", { id: session, text: before }, { session });
  location.hash = link(id);
  return id;
}

/**
 * Saves a session as Markdown or, under a name that ends in .json, in the form that can be imported.
 * @param {string} session
 * @param {string} name
 */
export async function exportSession(session, name = "") {
  const text = name.endsWith(".json") ? JSON.stringify(await order("export", session), null, 2) : await order("transcript", session);
  download(name || `${session}.md`, text);
}
