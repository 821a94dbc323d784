import { command, order } from "./api.js";
import { control, fill, h } from "./dom.js";
import { coalesced } from "./view.js";

/** What a session has been given and has not done, by whichever client. */
export class BacklogView {
  element = h("div", "waiting");
  id = "";
  drawn = "";
  refresh = coalesced(() => this.load());

  /** @param {(session: string) => Promise<unknown>} takeBack moves a session's unread words to its draft */
  constructor(takeBack) {
    this.takeBack = takeBack;
  }

  async load() {
    const session = this.id;
    /** @type {Backlog} */
    const backlog = session ? await command("waiting", session) : {};
    const now = JSON.stringify([session, backlog]), { steers = [], queued = [], cutOff = [] } = backlog;
    if (session !== this.id || now === this.drawn) return;
    this.drawn = now;
    /** @type {(label: string, act: () => Promise<unknown>, className?: string) => Child} */
    const action = (label, act, className) => control(label, () => act().finally(this.refresh), className);
    /** @type {(text: string, ...actions: Child[]) => Child} */
    const row = (text, ...actions) => h("div", "line", h("p", { className: "quiet grow", title: text }, text), actions);
    fill(this.element,
      cutOff.length > 0 && h("div", "problem warning",
        h("div", "line", h("strong", "grow", "Cut off when the host ended, and kept"), action("Drop", () => order("drop", session)), action("Carry on", () => order("resume", session), "")),
        cutOff.map((job) => row(job.text))),
      steers.map((words) => row(`Waits for its next step: ${words}`, action("Take back", () => this.takeBack(session)))),
      queued.map(({ id, text }) => row(`Queued: ${text}`, action("Cancel", () => command("cancel", { session, id }, { session })))));
  }

  /** @param {ReeveEvent} event */
  hear({ kind, sessionID, data }) {
    if (sessionID === this.id && (kind === "job" || kind === "withdrawn" || (kind === "message" && data.role === "user"))) this.refresh();
  }
}
