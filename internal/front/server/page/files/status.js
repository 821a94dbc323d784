import { command, order } from "./api.js";
import { badge, control, fill, fold, h, toast } from "./dom.js";
import { link, money, tokens } from "./format.js";
import { fetched } from "./view.js";

/**
 * @param {string} title
 * @param {Child[]} rows
 */
const section = (title, rows) => rows.length > 0 && [h("h2", "", title), h("ul", "card rows", rows.map((row) => h("li", "line activity", row)))];

/**
 * @param {string} name
 * @param {string | undefined} value
 */
const fact = (name, value) => (value ? [[h("span", "quiet fact", name), h("span", "grow", value)]] : []);

/**
 * Lists the MCP servers once it is opened, since asking starts them.
 * @param {Where} where
 */
function servers(where) {
  const list = h("ul", "rows");
  const load = async () => {
    /** @type {{name: string, status: string, error?: string}[]} */
    const all = (await command("mcp", null, where)) ?? [];
    fill(list, all.length === 0 && h("li", "quiet", "The settings name none."), all.map(({ name, status, error }) =>
      h("li", "line", h("strong", "", name), h("span", "quiet grow", error), badge(status), control("Reconnect", () => command("reconnect", name, where).finally(load)))));
  };
  return fold("file", h("span", "grow", "MCP servers"), () => (load().catch(toast), list));
}

/**
 * What a session runs with, what it has started and what fills its window. With no session, the project's part of that.
 * @param {string} session
 */
export function statusView(session) {
  const where = { session };
  /** @param {string} name */
  const own = (name) => async () => (session ? order(name, session) : null);
  /** @param {Task} t */
  const task = (t) => [
    t.agent ? h("a", { className: "grow", href: link(t.id) }, `${t.agent}: ${t.description}`) : h("code", "grow", t.description),
    badge(t.state),
    !t.ended && control("Cancel", () => command("cancel-task", t.id, where)),
  ];
  /** @param {{key: string, pattern: string}} a */
  const approval = (a) => [h("code", "grow", `${a.key} ${a.pattern}`), control("Revoke", () => command("revoke", a, where).finally(view.refresh))];
  /** @type {(here: Whereabouts, sandbox: string, approvals: any[] | null, family: Session[] | null, tasks: Task[] | null, context: Context | null) => Child} */
  const draw = (here, sandbox, approvals, family, tasks, context) => [
    h("ul", "card rows", [
      fact("Session", session), fact("Folder", here.dir), fact("Branch", here.branch), fact("Worktree", here.worktree), fact("Commands", sandbox),
      fact("Left out", here.withheld && `${here.withheld.join(", ")}, until you run reeve trust`),
      fact("Used", context?.used ? `${tokens(context.used)} tokens of context · ${money(family?.reduce((sum, s) => sum + s.cost, 0))}` : ""),
    ].flat().map((row) => h("li", "line", row))),
    section("Tasks", (tasks ?? []).map(task)),
    section("What fills the context", (context?.parts ?? []).map((part) => [h("span", "grow", part.name), h("span", "figure", tokens(part.tokens))])),
    section("Always allowed", (approvals ?? []).map(approval)),
    mcp,
  ];
  const mcp = servers(where), project = ["where", "sandbox", "approvals"].map((name) => () => command(name, null, where));
  const view = fetched([...project, own("family"), own("tasks"), own("window")], ["task", "state", "answer"], draw);
  return view;
}
