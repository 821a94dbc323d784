import { diff } from "./diff.js";
import { fill, h, mark } from "./dom.js";
import { duration, link } from "./format.js";

/** @param {Call} call */
function argumentsOf(call) {
  try {
    return JSON.parse(call.args) ?? {};
  } catch {
    return {};
  }
}

/** How many of its last lines a running command shows, unasked. */
const tailLines = 6;

/** One tool call, from the model's request to its result. */
export class CallRow {
  summary = h("summary");
  body = h("div", "fold-body");
  tail = h("pre", { className: "tail", hidden: true });
  output = "";
  begun = false;
  /** @type {Message | undefined} */
  result;

  /** @param {Call} call */
  constructor(call) {
    const args = argumentsOf(call);
    this.call = call;
    this.subject = String(["filePath", "command", "pattern", "description", "url", "query", "name"].map((key) => args[key]).find(Boolean) ?? "");
    this.fold = h("details", { className: "fold call", ontoggle: () => this.drawBody() }, this.summary, this.body);
    this.element = h("div", "", this.fold, this.tail);
    this.drawSummary("waiting");
  }

  /** @param {string} status */
  drawSummary(status, note = "") {
    fill(this.summary, mark(status), h("strong", "", this.call.tool.replace(/^plan_(exit|enter)$/, "plan")), h("code", "grow", this.result?.result?.title || this.subject), h("span", "quiet", note));
  }

  drawBody() {
    this.tail.hidden = this.fold.open || !this.begun || !this.output || Boolean(this.result);
    fill(this.tail, !this.tail.hidden && this.output.trimEnd().split("\n").slice(-tailLines).join("\n"));
    if (!this.fold.open) return;
    const detail = this.result?.result?.detail;
    fill(this.body,
      typeof detail?.diff === "string" ? diff(detail.diff) : [h("pre", "quiet", this.call.args), this.output && h("pre", "", this.output)],
      detail?.sessionId && h("a", { href: link(detail.sessionId) }, "Open its session"));
  }

  /** @param {string} output what it has printed so far */
  running(output) {
    if (this.result || (this.begun && output === this.output)) return;
    if (!this.begun) this.drawSummary("working");
    Object.assign(this, { begun: true, output });
    this.drawBody();
  }

  /** Stops the spinner of a call whose process has gone. */
  cutOff() {
    if (this.result || !this.begun) return;
    this.begun = false;
    this.drawSummary("interrupted");
  }

  /** @param {Message} m */
  finish(m) {
    const exit = m.result?.detail?.exit;
    this.result = m;
    this.output = m.parts?.map((part) => part.text ?? "").join("\n") ?? "";
    this.drawSummary(m.result?.failed || exit ? "failed" : "done", exit ? `exit ${exit}` : duration((m.end ?? m.start) - m.start));
    this.fold.open ||= Boolean(m.result?.detail?.diff);
    this.drawBody();
  }
}
