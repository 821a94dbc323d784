import { command } from "./api.js";
import { button, fill, h, mark } from "./dom.js";
import { ago, atWork, baseName, link } from "./format.js";

/** @param {string | null} theme */
export function setTheme(theme) {
  if (!theme) return;
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const dark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
  setTheme(dark ? "light" : "dark");
}

/** The project's sessions, and the ways to everything else. */
export class Sidebar {
  /** @type {Session[]} */
  sessions = [];
  /** @type {{search: string, sessions: Session[]} | undefined} */
  found;
  /** @type {Set<string>} the sessions that wait for the user */
  asking = new Set();
  current = "";
  drawn = "";
  list = h("div", "sessions");
  search = h("input", { type: "search", placeholder: "Find a session", "aria-label": "Find a session" });

  /**
   * @param {string} root the project's folder
   * @param {() => void} reload fetches the sessions from {@link source}
   */
  constructor(root, reload) {
    this.root = root;
    this.search.oninput = reload;
    this.element = h("nav", "sidebar",
      h("div", "brand", h("img", { src: "page/icon.svg", alt: "" }), h("div", "grow", h("strong", "", "reeve"), h("span", { className: "quiet", title: root }, baseName(root)))),
      h("a", { className: "button", href: "#/" }, "New session"),
      h("a", { className: "button", href: "#/board" }, "Board"),
      h("div", "line ways", h("a", { href: link("", "changes") }, "Changes"), h("a", { href: "#/worktrees" }, "Worktrees"), h("a", { href: link("", "status") }, "Status")),
      this.search,
      this.list,
      h("div", "line ways", h("a", { href: "#/connect" }, "Providers"), h("a", { href: "#/import" }, "Import")),
      h("div", "line foot", h("a", { className: "grow", href: "#/audit" }, "Audit log"), button("Theme", switchTheme, "plain")));
  }

  /**
   * Fetches the sessions to list. A search reads whole conversations, so it is made again only when its words change.
   * @returns {Promise<Session[]>}
   */
  async source() {
    const search = this.search.value.trim();
    if (!search || this.found?.search !== search) this.found = { search, sessions: (await command("sessions", { search, limit: 200, worktrees: true })) ?? [] };
    return this.found.sessions;
  }

  draw() {
    const rows = this.sessions.map((s) => ({
      id: s.id, title: s.title, age: ago(s.updated), folder: s.project === this.root ? "" : baseName(s.project),
      status: this.asking.has(s.id) ? "needs you" : atWork(s) && "working",
    }));
    const now = JSON.stringify([rows, this.current]);
    if (now === this.drawn) return;
    this.drawn = now;
    fill(this.list, rows.map(({ id, title, folder, status, age }) => h("a", { href: link(id), title, "aria-current": id === this.current },
      h("span", "grow", title || "Untitled", folder && h("small", "quiet", folder)), status ? mark(status) : h("time", "quiet", age))));
  }
}
