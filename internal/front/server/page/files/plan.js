import { get, sessionPath } from "./api.js";
import { attempts } from "./attempts.js";
import { badge, control, empty, fill, h } from "./dom.js";
import { atWork, link, money, tokens, total } from "./format.js";
import { Graph } from "./graph.js";
import { start } from "./jobs.js";
import { checkName } from "./receipt.js";
import { coalesced } from "./view.js";

/**
 * Asks for a plan file, and runs it in a session, or with none in a new one.
 * @param {string} id
 * @param {import("./composer.js").Composer} composer whose choices hold for the plan too
 */
export function planForm(id, composer) {
  const file = h("input", { placeholder: "plan.yaml", required: true, "aria-label": "Plan file" });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    run.disabled = true; // so that a double click starts one
    const prompt = { ...composer.terms(id), plan: { file: file.value.trim() } };
    await start(id, { prompt }, { tab: "plan", worktree: composer.draft(id).worktree.trim(), refused: () => (run.disabled = false) });
  };
  const run = h("button", "", "Run plan");
  return h("form", { className: "inline", onsubmit }, file, run);
}

/** One plan: its heading, its graph, and the chosen step. */
class Board {
  /** @type {Map<string, string>} */
  notes = new Map();
  chosen = "";
  shown = "";
  heading = h("div", "plan-heading");
  detail = h("div", "step");

  /**
   * @param {string} session
   * @param {Run} run
   */
  constructor(session, run) {
    this.session = session;
    this.run = run;
    this.graph = new Graph(run.plan.steps, (id) => {
      this.chosen = id;
      this.draw();
    });
    this.element = h("section", "board", this.heading, this.graph.element, this.detail);
  }

  /** Until one is chosen, the step shown is the one most worth a look. */
  current() {
    const { steps } = this.run;
    const tests = /** @type {((p: Progress) => unknown)[]} */ ([(p) => p.step === this.chosen, (p) => p.status === "failed", (p) => p.outcome?.losers, (p) => p.status === "working"]);
    return tests.map((test) => steps.findIndex(test)).find((n) => n >= 0) ?? 0;
  }

  draw() {
    const n = this.current(), step = this.run.plan.steps[n], progress = this.run.steps[n];
    this.graph.update(this.run.steps, this.notes, step.id);
    const now = JSON.stringify(progress);
    if (now === this.shown) return;
    this.shown = now;
    fill(this.detail,
      h("div", "line", h("h2", "", step.id), badge(progress.status), h("span", "quiet grow", progress.detail)),
      step.prompt && h("p", "brief", step.prompt),
      progress.outcome ? attempts(progress.outcome) : step.checks?.map((check) => h("code", "pending", checkName(check))));
  }

  /**
   * @param {Run} run
   * @param {boolean} running
   */
  update(run, running) {
    this.run = run;
    const passed = run.steps.filter((p) => p.status === "passed").length;
    const resumable = !running && (!run.end || run.end.verdict === "failed");
    fill(this.heading,
      h("div", "grow",
        h("h2", "", run.plan.goal || "Plan"),
        h("p", "quiet", `${passed} of ${run.steps.length} steps passed · ${tokens(total(run.usage))} tokens · ${money(run.cost)}`)),
      resumable && control("Resume", () => start(this.session, { prompt: { plan: { resume: run.id } } }, { tab: "plan" }), ""),
      run.end ? h("a", { className: "to-receipt", href: link(this.session, "receipt") }, badge(run.end.verdict), "Receipt →") : badge(running ? "working" : "stopped"));
    this.draw();
  }
}

/**
 * @param {string} id
 * @param {string} _detail
 * @param {import("./composer.js").Composer} composer
 * @returns {View}
 */
export function planView(id, _detail, composer) {
  const page = h("div", "page"), nothing = [empty("No plan in this session", "Name a plan file, or ask the agent to dispatch steps."), planForm(id, composer)];
  /** @type {Map<string, Board>} */
  const boards = new Map();
  const refresh = coalesced(async () => {
    /** @type {[Run[], Session]} */
    const [runs, session] = await Promise.all([get(`${sessionPath(id)}/plan`), get(sessionPath(id))]);
    if (runs.length !== boards.size || !page.hasChildNodes()) {
      boards.clear();
      runs.forEach((run) => boards.set(run.id, new Board(id, run)));
      fill(page, runs.length ? [...boards.values()].map((board) => board.element).toReversed() : nothing);
    }
    runs.forEach((run) => boards.get(run.id)?.update(run, atWork(session)));
  });
  /** @param {ReeveEvent} event */
  const hear = ({ kind, sessionID, data }) => {
    if (sessionID !== id) return;
    if (kind === "plan.note") {
      boards.get(data.run)?.notes.set(data.step, [data.label, data.text].filter(Boolean).join(": "));
      boards.get(data.run)?.draw();
    } else if (kind.startsWith("plan") || kind === "state") refresh();
  };
  return { element: h("div", "scroll", page), refresh, hear };
}
