// The page's own slash commands, which have the names of the terminal's.

import { exportSession, redo } from "./actions.js";
import { command, order } from "./api.js";
import { link } from "./format.js";
import { start } from "./jobs.js";
import { offerToFinish } from "./worktrees.js";

/**
 * @typedef {object} OwnCommand
 * @property {string} description
 * @property {boolean} [anywhere] it needs no session
 * @property {boolean} [takes] words may follow its name
 * @property {(session: string, words: string) => unknown} run
 */

/**
 * @param {string} description
 * @param {string} tab
 * @returns {OwnCommand}
 */
const opens = (description, tab, anywhere = true) => ({
  description, anywhere, takes: tab === "changes", run: (session, words) => (location.hash = `${link(session, tab)}/${encodeURIComponent(words)}`),
});

/** @param {string} session */
async function finish(session) {
  const { worktree } = await command("where", null, { session });
  if (!worktree) throw new Error("This session is not in a worktree.");
  await offerToFinish(worktree, { session });
}

/**
 * @param {string} session
 * @param {string} text
 */
async function check(session, text) {
  if (!text) throw new Error("/check takes a command, or off.");
  await command("check", { id: session, text: text === "off" ? "" : text }, { session });
}

/**
 * @param {string} session
 * @param {string} title
 */
async function rename(session, title) {
  if (!title) throw new Error("/rename takes the new name.");
  await command("edit", { session, title }, { session });
}

/**
 * @param {import("./composer.js").Composer} composer
 * @returns {Map<string, OwnCommand>}
 */
export const ownCommands = (composer) => new Map(Object.entries(/** @type {Record<string, OwnCommand>} */ ({
  new: { description: "start a new session", anywhere: true, run: () => (location.hash = "#/") },
  board: { description: "see every session, those that need you first", anywhere: true, run: () => (location.hash = "#/board") },
  worktree: { description: "start a session in a git worktree of its own", anywhere: true, takes: true, run: (_, name) => composer.startWith({ worktree: name }) },
  finish: { description: "merge, keep or discard this worktree", run: finish },
  status: opens("show the folder, branch, sandbox, tasks and context", "status"),
  diff: opens("read the changes of the session, the tree, the branch, or since a ref", "changes"),
  receipt: opens("show what was proven", "receipt", false),
  check: { description: "work is done only when this command passes", takes: true, run: check },
  verify: { description: "run the checks now", run: (id) => start(id, { kind: "verify", prompt: {} }) },
  undo: { description: "take back the last prompt: files, conversation or both", takes: true, run: (id, what) => composer.undo(id, { what }) },
  redo: { description: "reverse the last undo", run: redo },
  fork: { description: "go on in a copy of the session", run: (id) => composer.fork(id) },
  compact: { description: "summarise the conversation to free the window", run: (id) => start(id, { kind: "compact", prompt: {} }) },
  background: { description: "let the agent go on while its command runs", run: (id) => order("background", id) },
  export: { description: "save the session as Markdown, or as NAME.json to import", takes: true, run: exportSession },
  import: { description: "bring in sessions from another program or a file", anywhere: true, run: () => (location.hash = "#/import") },
  connect: { description: "sign in to a provider, or store its key", anywhere: true, run: () => (location.hash = "#/connect") },
  rename: { description: "name the session", takes: true, run: rename },
})));
