/** @param {Usage | undefined} u */
export const total = (u) => (u ? u.input + u.output + u.reasoning + u.cache.read + u.cache.write : 0);

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} n */
export const tokens = (n) => compact.format(n);

export const money = (usd = 0) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`;
}

/** @param {number} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  return new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Session | undefined} session */
export const atWork = (session) => session?.state === "executing";

/** @param {string} id of a session, or "" for a view of the project */
export const link = (id, tab = "") => `#/s/${encodeURIComponent(id)}${tab && `/${tab}`}`;

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
