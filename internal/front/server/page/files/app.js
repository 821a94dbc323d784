import { exportSession, redo, remove } from "./actions.js";
import { command } from "./api.js";
import { asksView } from "./asks.js";
import { auditView } from "./audit.js";
import { boardView } from "./board.js";
import { changesView } from "./changes.js";
import { Composer } from "./composer.js";
import { connectView } from "./connect.js";
import { Conversation } from "./conversation.js";
import { badge, control, empty, fill, h, toast } from "./dom.js";
import { atWork, link } from "./format.js";
import { importView } from "./import.js";
import { followJobs } from "./jobs.js";
import { planForm, planView } from "./plan.js";
import { noteEvent } from "./recap.js";
import { receiptView } from "./receipt.js";
import { Sidebar } from "./sidebar.js";
import { statusView } from "./status.js";
import { timelineView } from "./timeline.js";
import { coalesced, fetched } from "./view.js";
import { offerToFinish, worktreesView } from "./worktrees.js";

/** A plain `reeve run` sends no events, and nor does a host that is killed, so the page also looks this often. */
const lookEvery = 2000;

/** @typedef {{name: string, open: (id: string, detail: string, composer: Composer) => View}} Destination */

/** @type {Map<string, Destination>} the views of a session */
const tabs = new Map([
  ["", { name: "Chat", open: (id, _, composer) => new Conversation(id, composer) }],
  ["plan", { name: "Plan", open: planView }],
  ["agents", { name: "Agents", open: timelineView }],
  ["changes", { name: "Changes", open: changesView }],
  ["receipt", { name: "Receipt", open: receiptView }],
  ["status", { name: "Status", open: statusView }],
]);

/** @type {Map<string, Destination>} the views of the project */
const places = new Map(/** @type {[string, Destination][]} */ ([
  ["", { name: "New session", open: (_id, _, composer) => homeView(composer) }],
  ["board", { name: "Board", open: boardView }],
  ["worktrees", { name: "Worktrees", open: (_id, _, composer) => worktreesView((name) => composer.startWith({ worktree: name })) }],
  ["changes", { name: "Changes", open: changesView }],
  ["status", { name: "Status", open: statusView }],
  ["connect", { name: "Providers", open: (_id, _, composer) => connectView(composer) }],
  ["import", { name: "Import", open: importView }],
  ["audit", { name: "Audit log", open: auditView }],
]));

/** @param {Composer} composer */
function homeView(composer) {
  return fetched(["/reeve/warnings"], [], (/** @type {string[]} */ warnings) => [
    empty("What should be true when this is done?", "Describe the work below. Add a check, and reeve runs it before the work counts as done. Or start from a plan file."),
    planForm("", composer),
    warnings.map((warning) => h("p", "problem warning", warning)),
  ]);
}

/** The frame around the views. The address's fragment says what is shown. */
export class App {
  id = "";
  tab = "";
  drawn = "";
  /** @type {Session | undefined} */
  session;
  /** @type {Whereabouts | undefined} where the session works */
  here;
  asks = asksView(() => this.id, (all) => this.noteAsks(all));
  composer = new Composer();
  view = homeView(this.composer);
  title = h("div", "title grow");
  tabs = h("nav", "tabs");
  stage = h("div", "view");
  offline = h("p", { className: "offline", role: "status", hidden: true }, "The server is not answering. Trying again…");
  look = coalesced(() => this.loadSessions());
  locate = coalesced(() => this.loadWhereabouts());

  /** @param {string} root */
  constructor(root) {
    this.sidebar = new Sidebar(root, this.look);
    const toggle = () => document.body.classList.toggle("menu");
    const menu = h("button", { className: "plain menu-button", "aria-label": "Sessions", onclick: toggle });
    const main = h("main", "", this.offline, h("header", "", h("div", "line", menu, this.title), this.tabs), this.stage, h("footer", "", this.asks.element, this.composer.element));
    fill(document.body, this.sidebar.element, h("div", { className: "shade", onclick: toggle }), main, h("div", "toasts"));
    this.sidebar.list.addEventListener("click", () => document.body.classList.remove("menu"));
    addEventListener("hashchange", () => this.route());
    setInterval(() => document.hidden || this.look(), lookEvery);
    this.composer.load().catch(toast);
    this.route();
  }

  route() {
    const [, place = "", id = "", tab = "", detail = ""] = location.hash.split("/").map(decodeURIComponent);
    if (id !== this.id) this.session = this.here = undefined;
    this.sidebar.current = this.id = id;
    const views = id ? tabs : places, named = place === "s" ? tab : place;
    this.tab = views.has(named) ? named : "";
    this.view = /** @type {Destination} */ (views.get(this.tab)).open(id, detail, this.composer);
    this.composer.element.hidden = this.tab !== "";
    fill(this.stage, this.view.element);
    fill(this.tabs, id && [...tabs].map(([key, { name }]) => h("a", { href: link(id, key), "aria-current": key === this.tab }, name)));
    document.body.classList.remove("menu");
    this.drawTitle();
    this.view.refresh();
    this.look();
    if (!this.here) this.locate();
  }

  async loadSessions() {
    const id = this.id;
    this.asks.refresh();
    const [sessions, session] = await Promise.all([this.sidebar.source(), id ? command("session", id).catch(() => undefined) : undefined]);
    this.sidebar.sessions = sessions;
    this.sidebar.draw();
    if (id !== this.id) return;
    if (this.tab === "board" || session?.updated !== this.session?.updated || session?.state !== this.session?.state) this.view.refresh();
    else if (atWork(session) && this.tab !== "changes") this.view.refresh();
    this.session = session;
    this.drawTitle();
  }

  async loadWhereabouts() {
    const session = this.id, here = session ? await command("where", null, { session }) : undefined;
    if (session !== this.id) return;
    this.here = here;
    this.drawTitle();
  }

  /** @param {Ask[]} all */
  noteAsks(all) {
    this.sidebar.asking = new Set(all.map((ask) => ask.sessionID));
    this.sidebar.draw();
    this.drawHeading();
  }

  drawTitle() {
    this.composer.show(this.id, this.session);
    this.drawHeading();
  }

  drawHeading() {
    const s = this.session, name = this.id ? s?.title || "Untitled" : places.get(this.tab)?.name, { asking } = this.sidebar;
    document.title = `${asking.size ? `(${asking.size}) ` : ""}${name} · reeve`;
    const state = asking.has(this.id) ? "needs you" : atWork(s) && "working";
    const now = JSON.stringify([name, state, s?.id, s?.agent, s?.model, s?.undone?.length, this.here]);
    if (now === this.drawn) return; // or a button could be replaced in the middle of a click
    this.drawn = now;
    const gone = s && this.here && this.here.dir !== s.directory;
    const facts = [s?.agent, s?.model && `${s.model.providerID}/${s.model.modelID}`, gone ? "its folder is gone" : this.here?.branch];
    fill(this.title,
      h("div", "line", h("h1", "", name), state && badge(state), h("span", "grow"), s && !s.parentID && !state && h("span", "line controls", this.controls(s, !gone))),
      s && h("p", "quiet", s.parentID && [h("a", { href: link(s.parentID) }, "← parent"), " · "], facts.filter(Boolean).join(" · ")));
  }

  /**
   * @param {Session} s
   * @param {boolean} inPlace its folder exists
   */
  controls(s, inPlace) {
    const worktree = this.here?.worktree;
    return [
      inPlace && worktree && control("Finish", () => offerToFinish(worktree, { session: s.id }).finally(this.locate), ""),
      inPlace && s.agent && control("Undo", () => this.composer.undo(s.id)),
      inPlace && !!s.undone?.length && control("Redo", () => redo(s.id)),
      control("Export", () => exportSession(s.id)),
      control("Delete", () => remove(s)),
    ];
  }

  /** @param {ReeveEvent} event */
  hear(event) {
    const { kind, data } = event;
    if (kind === "connected" || kind === "disconnected") this.offline.hidden = kind === "connected";
    if (kind === "connected") [this.view, this.asks].forEach((view) => view.refresh());
    if (kind === "session" || kind === "deleted") this.look();
    if (kind === "job" && data.state === "ended" && event.sessionID === this.id) this.locate(); // it may have changed the branch
    if (kind === "deleted" && event.sessionID === this.id) location.hash = "#/";
    if (kind === "notice" && (event.sessionID ?? this.id) === this.id) toast(data);
    noteEvent(event);
    followJobs(event, this.id);
    this.composer.hear(event);
    this.view.hear(event);
    this.asks.hear(event);
  }
}
