import { fork, undo } from "./actions.js";
import { command, order } from "./api.js";
import { BacklogView } from "./backlog.js";
import { ownCommands } from "./commands.js";
import { badge, button, control, fill, h, toast } from "./dom.js";
import { atWork } from "./format.js";
import { keepAcrossReloads, start } from "./jobs.js";

/** The plan mode, and a name that the agent behind it always answers to. */
const planner = "plan";
const modes = [["free", "Work freely"], ["ask", "Ask before edits"], [planner, "Plan"]];
const fields = /** @type {const} */ (["text", "check", "agent", "model", "worktree"]);

/** @returns {Draft} */
const blank = () => ({ text: "", check: "", agent: "", model: "", mode: "", worktree: "", steered: false, media: [] });

/** Where prompts are written. While the session works, they steer it. Each session keeps its own draft, across a reload too. */
export class Composer {
  id = "";
  /** @type {Session | undefined} */
  session;
  /** @type {Promise<unknown>} settles when the words on their way to a session have arrived, and so can be taken back */
  steering = Promise.resolve();
  /** @type {Map<string, {description: string}>} the project's commands, which win over the page's own */
  commands = new Map();
  /** The agents that plan. */
  planners = new Set([planner]);
  /** The agent that takes over from those. */
  builder = "";
  ownCommands = ownCommands(this);
  /** @type {Map<string, Draft>} */
  drafts = new Map(JSON.parse(sessionStorage.getItem("drafts") ?? "[]"));
  backlog = new BacklogView((id) => this.takeBack(id));
  menu = h("div", "commands");
  media = h("div", "line");
  text = h("textarea", { rows: 2, "aria-label": "Prompt", onkeydown: this.key.bind(this), onpaste: this.paste.bind(this) });
  mode = h("select", { "aria-label": "Mode", oninput: () => (this.draft(this.id).mode = this.mode.value) }, modes.map(([value, name]) => h("option", { value }, name)));
  agent = h("select", { "aria-label": "Agent" });
  model = h("select", { "aria-label": "Model" });
  worktree = h("input", { placeholder: "In a worktree named…", "aria-label": "Worktree" });
  check = h("input", { className: "grow", placeholder: "Done when this command passes", "aria-label": "Check" });
  stop = control("Stop", () => this.interrupt(), "danger");
  queue = button("Queue", () => this.submit(true));
  send = button("Send", () => this.submit(false), "primary");
  element = h("div", { className: "composer", oninput: () => this.save() },
    this.backlog.element, this.menu, this.text, this.media,
    h("div", "line", this.check, this.worktree),
    h("div", "line", this.mode, this.agent, this.model, h("span", "grow"), this.stop, this.queue, this.send));

  async load() {
    addEventListener("pagehide", () => sessionStorage.setItem("drafts", JSON.stringify([...this.drafts].map(([id, draft]) => [id, { ...draft, media: [] }]))));
    keepAcrossReloads((id, text) => this.giveBack(id, text));
    /** @type {{agents: {name: string, description: string, primary: boolean, plans: boolean, builds: boolean}[], commands: {name: string, description: string}[]}} */
    const { agents, commands } = await command("describe");
    const offered = agents.filter((a) => a.primary && !a.plans);
    for (const a of agents) if (a.plans) this.planners.add(a.name);
    this.builder = (offered.find((a) => a.builds) ?? offered[0])?.name ?? "";
    fill(this.agent, h("option", { value: "" }, "Agent"), offered.map((a) => h("option", { title: a.description }, a.name)));
    this.commands = new Map(commands.map((c) => [c.name, c]));
    await this.loadModels();
  }

  async loadModels() {
    fill(this.model, h("option", { value: "" }, "Model"));
    /** @type {{models: {ref: {providerID: string, modelID: string}}[] | null}} */
    const { models } = await command("models");
    this.model.append(...(models ?? []).map(({ ref }) => h("option", { value: JSON.stringify(ref) }, `${ref.providerID}/${ref.modelID}`)));
    this.draw();
  }

  /** @param {string} id */
  draft(id) {
    const draft = this.drafts.get(id) ?? blank();
    this.drafts.set(id, draft);
    return draft;
  }

  planning() {
    return this.planners.has(this.session?.agent ?? "");
  }

  save() {
    for (const name of fields) this.draft(this.id)[name] = this[name].value;
    this.drawMenu();
  }

  draw() {
    const draft = this.draft(this.id), busy = atWork(this.session);
    for (const name of fields) if (this[name].value !== draft[name]) this[name].value = draft[name];
    this.mode.value = draft.mode || (this.planning() ? planner : "free");
    this.stop.hidden = this.queue.hidden = !busy;
    this.worktree.hidden = Boolean(this.id);
    this.mode.disabled = this.agent.disabled = this.model.disabled = this.check.disabled = busy;
    this.send.textContent = busy ? "Steer" : "Send";
    this.text.placeholder = busy ? "Add something for its next step" : "Describe the work · / commands · @ files · ! shell";
    fill(this.media, draft.media.map((file) => badge("file", file.name)), draft.media.length > 0 && button("Remove", () => ((draft.media = []), this.draw()), "plain"));
    if (!draft.text) this.drawMenu();
  }

  /** Offers the commands whose names start with what is typed. */
  drawMenu() {
    const typed = /^\/(\S*)$/.exec(this.text.value)?.[1];
    const all = typed === undefined ? [] : [...new Map([...this.ownCommands, ...this.commands])].filter(([name]) => name.startsWith(typed));
    /** @param {string} name */
    const complete = (name) => {
      this.text.value = `/${name} `;
      this.text.focus();
      this.save();
    };
    fill(this.menu, all.map(([name, { description }]) => h("button", { className: "plain", onclick: () => complete(name) }, h("strong", "", `/${name} `), description)));
  }

  /**
   * @param {string} id
   * @param {Session | undefined} session
   */
  show(id, session) {
    if (id !== this.id) fill(this.backlog.element, (this.backlog.drawn = ""));
    Object.assign(this, { id, session });
    this.backlog.id = id;
    this.backlog.refresh();
    this.draw();
  }

  /**
   * Turns to a new session's prompt, with these choices made.
   * @param {Partial<Draft>} choices
   */
  startWith(choices) {
    Object.assign(this.draft(""), choices);
    location.hash = "#/";
    this.draw();
  }

  /**
   * Puts words back in front of a session's draft.
   * @param {string} id
   * @param {string[]} texts
   */
  giveBack(id, ...texts) {
    const draft = this.draft(id);
    draft.text = [...texts, draft.text].filter(Boolean).join("\n");
    this.draw();
  }

  /**
   * Takes back the words that a session's model has not read.
   * @param {string} id
   */
  async takeBack(id) {
    this.draft(id).steered = false;
    await this.steering;
    this.giveBack(id, ...((await order("withdraw", id)) ?? []));
  }

  async interrupt() {
    const id = this.id;
    await order("interrupt", id);
    if (this.draft(id).steered) await this.takeBack(id);
  }

  /**
   * @param {string} id
   * @param {{what?: string, from?: string}} [how]
   */
  async undo(id, how) {
    this.giveBack(id, await undo(id, how));
  }

  /**
   * Goes on in a copy of a session, with the same choices, and returns its id.
   * @param {string} id
   * @param {string} [before] the message at which the copy ends
   */
  async fork(id, before) {
    const copy = await fork(id, before);
    this.carryChoices(this.draft(id), copy);
    return copy;
  }

  /**
   * Holds a session's next prompt to what was chosen in another draft.
   * @param {Draft} from
   * @param {string} id
   */
  carryChoices({ agent, mode, model, check }, id) {
    Object.assign(this.draft(id), { agent, mode, model, check });
  }

  /**
   * Returns what a draft says of any job, be it a prompt or a plan.
   * @param {string} id
   */
  terms(id) {
    const { mode, model, check } = this.draft(id);
    return { askBeforeEdits: mode === "ask", model: model ? JSON.parse(model) : undefined, proof: { checks: check.trim() ? [check.trim()] : [] } };
  }

  /** @param {ReeveEvent} event */
  hear(event) {
    const { kind, data, sessionID = "" } = event, draft = this.drafts.get(sessionID);
    this.backlog.hear(event);
    if (kind === "switch" && draft) Object.assign(draft, { mode: draft.mode === "ask" ? "ask" : "", agent: "" }); // planning began or ended
    if (kind === "job" && data.state === "ended" && draft?.steered) this.takeBack(sessionID).catch(toast);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const first = this.menu.querySelector("button");
    if (event.key === "Tab" && first) {
      event.preventDefault();
      first.click();
    }
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    this.submit(event.altKey);
  }

  /** @param {ClipboardEvent} event */
  paste(event) {
    const draft = this.draft(this.id);
    for (const file of event.clipboardData?.files ?? []) {
      if (!/^image\/(png|jpeg|gif|webp)$/.test(file.type)) continue;
      const reader = new FileReader();
      reader.onload = () => {
        draft.media.push({ name: file.name, mime: file.type, data: String(reader.result).split(",")[1] });
        this.draw();
      };
      reader.readAsDataURL(file);
    }
  }

  /** @param {boolean} later has it wait for the work under way, and not steer that */
  async submit(later) {
    const { id } = this, draft = this.draft(id), text = draft.text.trim();
    if (!text) return;
    draft.text = "";
    this.draw();
    try {
      await this.dispatch(id, text, later);
    } catch (error) {
      toast(error);
      this.giveBack(id, text);
    }
    this.backlog.refresh();
  }

  /**
   * Does what a draft says. A path such as /etc/hosts names no command.
   * @param {string} id
   * @param {string} text
   * @param {boolean} later
   */
  dispatch(id, text, later) {
    const [, name = "", rest = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
    const own = !this.commands.has(name) && this.ownCommands.get(name);
    if (own && !own.anywhere && !id) throw new Error("Nothing has happened in this session yet.");
    if (own && rest && !own.takes) throw new Error(`/${name} takes nothing after its name.`);
    if (own) return own.run(id, rest);
    if (this.commands.has(name) || (name && !name.includes("/"))) return this.begin(id, text, { prompt: { command: name, text: rest } }); // the host knows more, or says that it does not
    if (text.startsWith("!")) return this.begin(id, text, { kind: "shell", prompt: { text: text.slice(1) } });
    if (!atWork(this.session) || later || this.draft(id).media.length) return this.begin(id, text, { prompt: { text, mentions: true } });
    const sent = command("steer", { id, text }, { session: id });
    this.draft(id).steered = true;
    this.steering = Promise.allSettled([this.steering, sent]);
    return sent;
  }

  /**
   * Starts a job with the draft's mode, agent, model, check and images.
   * @param {string} id
   * @param {string} text as it was typed
   * @param {{kind?: string, prompt: {command?: string, text: string, mentions?: boolean}}} job
   */
  async begin(id, text, { kind, prompt }) {
    const draft = this.draft(id), { media } = draft, chosen = { ...draft }, terms = this.terms(id);
    let agent = this.mode.value === planner ? planner : draft.agent;
    if (!agent && this.planning()) agent = this.builder; // or it would go on planning
    if (prompt.command === "review") terms.proof.checks = [];
    const job = { kind, prompt: { ...prompt, ...terms, agent, media, askBeforeEdits: terms.askBeforeEdits && !kind } };
    draft.media = [];
    /** @param {string} session */
    const refused = (session) => {
      this.draft(session).media.unshift(...media);
      this.giveBack(session, text);
    };
    const session = await start(id, job, { worktree: draft.worktree.trim(), text, refused });
    if (!id && session) {
      this.carryChoices(chosen, session);
      Object.assign(draft, { agent: "", check: "", worktree: "" });
    }
    this.draw();
  }
}
