import { command } from "./api.js";
import { diff } from "./diff.js";
import { button, h, mark, toast } from "./dom.js";
import { link } from "./format.js";
import { markdown } from "./markdown.js";
import { coalesced } from "./view.js";

/**
 * @param {Ask} ask
 * @param {object} answer
 */
const reply = (ask, answer) => command("answer", { ...answer, id: ask.id }, { session: ask.sessionID }).catch(toast);

/**
 * @param {Ask} ask
 * @param {Approval} a
 */
function approval(ask, a) {
  const reason = h("input", { className: "grow", placeholder: "Why not? (optional)", "aria-label": "Reason" });
  const always = a.always?.join(", ");
  return [
    h("p", "", h("a", { href: link(ask.sessionID) }, ask.agent), a.key === "tests" ? " wants its changes to tests accepted" : [" wants to use ", h("strong", "", a.tool)]),
    h("pre", "", a.targets?.join("\n")),
    a.preview && diff(a.preview),
    h("p", "quiet", a.rule),
    always && h("p", "quiet", "“For this session” and “Always” cover ", h("code", "", always)),
    h("div", "line actions",
      reason,
      button("Reject", () => reply(ask, { reply: "reject", message: reason.value }), "danger"),
      always && button("For this session", () => reply(ask, { reply: "session" })),
      always && button("Always", () => reply(ask, { reply: "always" })),
      button("Allow once", () => reply(ask, { reply: "once" }), "primary")),
  ];
}

/**
 * Makes a typed answer replace the options that were ticked, and the reverse.
 * @this {HTMLFieldSetElement}
 * @param {Event} event
 */
function keepOnlyLatest(event) {
  for (const input of this.querySelectorAll("input")) {
    if (input === event.target) continue;
    if (input.type === "text") input.value = "";
    else if (/** @type {HTMLInputElement} */ (event.target).type === "text") input.checked = false;
  }
}

/**
 * @param {Ask} ask
 * @param {Question[]} all
 */
function questions(ask, all) {
  const sets = all.map((q, n) => h("fieldset", { oninput: keepOnlyLatest },
    h("legend", "", q.question),
    q.options?.map((o) => h("label", "", h("input", { type: q.multiple ? "checkbox" : "radio", name: `${ask.id}-${n}`, value: o.label }), o.label, h("span", "quiet", o.description))),
    h("input", { placeholder: "Your own answer", "aria-label": "Your own answer" })));
  const answers = () => sets.map((set) => [...set.querySelectorAll("input")].filter((i) => (i.type === "text" ? i.value : i.checked)).map((i) => i.value));
  const plan = markdown(ask.plan ?? ""), editor = h("textarea", { value: ask.plan ?? "", hidden: true, "aria-label": "The plan" });
  const edit = button("Edit the plan", () => {
    plan.hidden = edit.hidden = true;
    editor.hidden = false;
    editor.focus();
  });
  const edited = () => (editor.value.trim() && editor.value !== ask.plan ? editor.value : undefined);
  return [
    h("p", "", h("a", { href: link(ask.sessionID) }, ask.agent), " asks"),
    ask.plan && [plan, editor],
    sets,
    h("div", "line actions",
      ask.plan && edit,
      button("Dismiss", () => reply(ask, { reply: "reject" })),
      button("Answer", () => reply(ask, { reply: "once", answers: answers(), plan: edited() }), "primary")),
  ];
}

/**
 * What waits for the user, in any session of any host. One is shown, that of the open session first, and it is left alone while it waits.
 * @param {() => string} open returns the session that is on the screen
 * @param {(asks: Ask[]) => void} tell hears of all that wait
 * @returns {View}
 */
export function asksView(open, tell) {
  const element = h("div", { className: "asks", "aria-live": "polite" }), more = h("p", "quiet");
  // The second half of a double click would answer the next one, unread.
  element.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  let shown = "", shownIn = "", ofChild = false;
  const refresh = coalesced(async () => {
    /** @type {Ask[]} */
    const all = await command("asks", true);
    tell(all);
    const staying = all.find(({ id }) => id === shown), own = all.find(({ sessionID }) => sessionID === open());
    const moved = shownIn !== location.hash, engaged = element.querySelector("details")?.open && !moved;
    const ask = (engaged ? staying ?? own : own ?? staying) ?? all[0];
    shownIn = location.hash;
    more.textContent = all.length > 1 ? `${all.length - 1} more waiting` : "";
    if (!ask) shown = "";
    if (!ask) element.replaceChildren();
    if (!ask || (ask.id === shown && !moved)) return;
    if (ask.id !== shown) {
      /** @type {Session | undefined} */
      const session = await command("session", ask.sessionID).catch(() => undefined);
      [shown, ofChild] = [ask.id, Boolean(session?.parentID)];
      const heading = h("summary", "", mark("needs you"), h("span", "grow quiet", `Needs you in “${session?.title || "Untitled"}”`), more);
      element.replaceChildren(h("details", "fold ask", heading, h("div", "fold-body", ask.approval ? approval(ask, ask.approval) : questions(ask, ask.questions ?? []))));
    }
    // Another session's takes one line, except on the board, until it is wanted.
    element.firstElementChild?.toggleAttribute("open", location.hash === "#/board" || ask.sessionID === open() || (ofChild && open() !== ""));
  });
  return { element, refresh, hear: ({ kind }) => void ((kind === "ask" || kind === "answer") && refresh()) };
}
