import { get, sessionPath } from "./api.js";
import { CallRow } from "./calls.js";
import { badge, control, fill, fold, h, mark } from "./dom.js";
import { link, tokens } from "./format.js";
import { markdown, Prose } from "./markdown.js";
import { recapOf } from "./recap.js";
import { meaning } from "./receipt.js";
import { coalesced } from "./view.js";

/** @param {Part} part */
function attachment({ file, text = "" }) {
  if (!file) return fold("aside", text.split("\n", 1)[0], () => h("pre", "", text));
  return /^image\/(png|jpeg|gif|webp)$/.test(file.mime) ? h("img", { src: `data:${file.mime};base64,${file.data}`, alt: file.name ?? "image" }) : badge("file", file.name ?? file.mime);
}

/**
 * What stands in the conversation for a logged event other than a message.
 * @param {string} id
 * @param {ReeveEvent} event
 */
function record(id, { kind, data }) {
  switch (kind) {
    case "error": return h("p", "problem", data.data.message);
    case "halt": return h("p", "problem", `Halted: ${data.reason}`);
    case "state": return data === "interrupted" && h("p", "divider", "Interrupted");
    case "compaction": return h("p", "divider", `Compacted from ${tokens(data.tokensBefore)} to ${tokens(data.tokensAfter)} tokens`);
    case "sent-back": return h("p", "divider", `${data.why ? `Not done: ${data.why}. Retry` : "A check failed: retry"} ${data.number} of ${data.of}`);
    case "standing-check": return h("p", "divider", data ? `Done only when this passes: ${data}` : "The checks that you added are removed");
    case "todos": return h("ul", "todos", data?.map((/** @type {{status: string, content: string}} */ todo) => h("li", "line", mark(todo.status), todo.content)));
    case "plan": return h("a", { className: "pointer card", href: link(id, "plan") }, badge("plan"), h("span", "grow", data.plan.goal), "Graph →");
    case "receipt": return h("a", { className: "pointer card", href: link(id, "receipt") }, badge(data.verdict), h("span", "grow", meaning(data)), "Receipt →");
    default: return false;
  }
}

/**
 * A session's log, added to as it grows, and the reply being streamed.
 * @implements {View}
 */
export class Conversation {
  log = h("div", { className: "log", role: "log" });
  live = h("div", "log");
  arriving = new Prose();
  element = h("div", { className: "scroll", onscroll: () => this.noteScroll() }, h("div", "conversation", this.log, this.live));
  refresh = coalesced(() => this.load());
  /** @type {Map<string, CallRow>} */
  calls = new Map();
  lastReply = "";
  leaf = 0;
  undone = 0;
  following = true;
  lastTop = 0;
  frame = 0;

  /**
   * @param {string} id
   * @param {import("./composer.js").Composer} composer gets the text of a prompt that is taken back
   */
  constructor(id, composer) {
    this.id = id;
    this.composer = composer;
    this.element.addEventListener("parsed", () => this.draw());
    const observer = new ResizeObserver(() => this.draw()); // an approval takes room, and a phone turns
    [this.element, this.log].forEach((element) => observer.observe(element));
  }

  async load() {
    /** @type {ReeveEvent[]} */
    const events = await get(`${sessionPath(this.id)}/log?after=${this.leaf}`);
    if (events[0] && !events[0].parent) this.clear();
    for (const event of events) if ((event.parent ?? 0) === this.leaf) this.append(event);
    this.draw();
  }

  clear() {
    this.leaf = 0;
    this.calls.clear();
    fill(this.log);
  }

  /** @param {ReeveEvent} event */
  hear(event) {
    const { kind, data } = event;
    if (event.sessionID !== this.id) return;
    if (event.seq && (event.parent ?? 0) === this.leaf) this.append(event);
    else if (event.seq || (kind === "session" && (data.undone?.length ?? 0) !== this.undone)) this.refresh();
    if (kind === "session") this.undone = data.undone?.length ?? 0;
    this.draw();
  }

  /** @param {ReeveEvent} event */
  append(event) {
    this.leaf = event.seq ?? this.leaf;
    if (event.data?.role === "assistant") this.lastReply = event.data.id;
    const drawn = event.kind === "message" ? this.message(event.data) : record(this.id, event);
    if (drawn) this.log.append(drawn);
  }

  /** @param {Message} m */
  message(m) {
    const parts = m.parts ?? [];
    if (m.result) return this.calls.get(m.result.callID)?.finish(m);
    if (m.role === "assistant") return h("div", "reply", parts.map((part) => this.said(part)));
    if (m.source) return fold("aside", `Told by ${m.source}`, () => h("pre", "", parts.map((part) => part.text).join("\n")));
    const forkHere = async () => this.composer.giveBack(await this.composer.fork(this.id, m.id), parts[0]?.text ?? "");
    return h("div", "asked",
      h("div", "prompt", parts.map((part) => (part.file || part.synthetic ? attachment(part) : h("p", "", part.text)))),
      h("div", "line", control("Undo from here", () => this.composer.undo(this.id, { from: m.id })), control("Fork here", forkHere)));
  }

  /** @param {Part} part */
  said({ type, text = "", call }) {
    if (!call) return text.trim() && (type === "reasoning" ? fold("aside", "Reasoning", () => markdown(text)) : markdown(text));
    const row = new CallRow(call);
    this.calls.set(call.id, row);
    return row.element;
  }

  noteScroll() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    this.following = scrollHeight - scrollTop - clientHeight < 60 || (this.following && scrollTop >= this.lastTop); // only going up ends it
    this.lastTop = scrollTop;
  }

  draw() {
    this.frame ||= requestAnimationFrame(() => {
      const { reply, streamed, calls } = recapOf(this.id);
      const { notice = "", reasoning = "", text = "" } = reply === this.lastReply ? {} : streamed; // the log may be ahead of the events
      if (this.composer.session?.state === "interrupted") this.calls.forEach((row) => row.cutOff());
      else for (const [id, output] of calls) this.calls.get(id)?.running(output);
      this.frame = 0;
      this.element.classList.toggle("following", this.following);
      fill(this.live, text ? this.arriving.show(text) : (reasoning || notice) && h("p", "quiet", (reasoning || notice).slice(-400)));
      if (this.following) this.element.scrollTop = this.element.scrollHeight;
    });
  }
}
