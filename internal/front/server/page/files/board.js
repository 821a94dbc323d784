import { command, order } from "./api.js";
import { badge, control, empty, h } from "./dom.js";
import { ago, baseName, link, money } from "./format.js";
import { fetched } from "./view.js";

const mostSessions = 50;

/** @param {Activity} card */
function stateOf({ asks, since, session, error }) {
  if (asks) return "needs you";
  if (since) return "working";
  if (session.state === "executing") return "working elsewhere";
  return session.state === "interrupted" ? "stopped" : error ? "error" : "idle";
}

/**
 * @param {Activity} card
 * @param {string} root the page's own project, whose folder is not named
 */
function row(card, root) {
  const { session, verdict, branch, cost } = card, state = stateOf(card), folder = baseName(session.project);
  return h("li", "line activity",
    h("a", { className: "grow", href: link(session.id) }, session.title || "Untitled"),
    h("span", "quiet", [session.project !== root && folder !== baseName(branch ?? "") && folder, branch, money(cost), ago(session.updated)].filter(Boolean).join(" · ")),
    verdict && badge(verdict),
    (state !== "idle" || !verdict) && badge(state),
    card.since > 0 && control("Stop", () => order("interrupt", session.id)));
}

/** The project's latest sessions and all that are at work, those that need the user first. */
export function boardView() {
  return fetched([() => command("board", mostSessions), "/path"], ["job", "ask", "answer", "session", "deleted"], (/** @type {Activity[]} */ cards, paths) => {
    if (cards.length === 0) return empty("No sessions yet", "Each session appears here with its state, branch, cost and verdict.");
    return h("ul", "card rows", cards.map((card) => row(card, paths.worktree)));
  });
}
