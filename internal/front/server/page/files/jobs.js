import { command } from "./api.js";
import { toast } from "./dom.js";
import { link } from "./format.js";

/**
 * The jobs that this page started and that have not ended, by id.
 * @type {Map<string, {session: string, text: string, started?: boolean, logged?: boolean, refused: (session: string) => void}>}
 */
const own = new Map();

/**
 * Remembers those jobs across a reload, so that the words of one that never begins still come back.
 * @param {(session: string, text: string) => void} giveBack
 */
export function keepAcrossReloads(giveBack) {
  for (const [id, job] of JSON.parse(sessionStorage.getItem("jobs") ?? "[]")) own.set(id, { ...job, refused: (session) => giveBack(session, job.text) });
  addEventListener("pagehide", () => sessionStorage.setItem("jobs", JSON.stringify([...own].filter(([, job]) => !job.logged))));
}

/**
 * Starts a job in a session, or with none in a new one, and goes there. Returns the session if the job was queued.
 * @param {string} id
 * @param {{kind?: string, prompt: object}} job
 * @param {{tab?: string, worktree?: string, text?: string, refused?: (session: string) => void}} [how] text is the prompt as it was typed,
 *   and refused is called if the job ends before its prompt is in the log
 * @returns {Promise<string | undefined>}
 */
export async function start(id, job, { tab = "", worktree = "", text = "", refused = () => {} } = {}) {
  const jobID = String(Math.random());
  try {
    const where = !id && worktree ? { dir: (await command("open-worktree", worktree)).dir } : {};
    const session = id || (await command("create", {}, where)).id;
    own.set(jobID, { session, text, refused });
    await command("start", { ...job, id: jobID, prompt: { ...job.prompt, session } }, { session });
    location.hash = link(session, tab);
    return session;
  } catch (error) {
    own.delete(jobID);
    toast(error);
    refused(id);
  }
}

/**
 * Reports a job whose failure the conversation will not show.
 * @param {ReeveEvent} event
 * @param {string} shown the session that is on the screen
 */
export function followJobs({ kind, data, sessionID }, shown) {
  if (kind === "prompt") for (const job of own.values()) job.logged ||= job.started && job.session === sessionID;
  if (kind !== "job") return;
  const job = own.get(data.id);
  if (!job) return void (data.kind === "usage" && sessionID === shown && toast(data.error));
  job.started ||= data.state === "started";
  if (data.state !== "ended") return;
  own.delete(data.id);
  if (!data.error || job.logged) return;
  if (data.kind !== "interrupted") toast(data.error);
  job.refused(job.session);
}
