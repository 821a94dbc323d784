import { command } from "./api.js";
import { fileDiffs } from "./diff.js";
import { control, empty, h } from "./dom.js";
import { link } from "./format.js";
import { start } from "./jobs.js";
import { fetched } from "./view.js";

const named = new Map([["session", "This session"], ["tree", "Uncommitted"], ["branch", "The branch"]]);

/**
 * What a session did to files, what is uncommitted, what the branch has gained, or all since a ref.
 * @param {string} session or "" for the project
 * @param {string} which a key of {@link named}, or a ref
 * @returns {View}
 */
export function changesView(session, which) {
  which ||= session ? "session" : "tree";
  const target = { session: { own: true }, tree: {}, branch: { trunk: true } }[which] ?? { base: which };
  /** @type {string | undefined} */
  let base;
  /** @param {string} other */
  const address = (other) => `${link(session, "changes")}/${encodeURIComponent(other)}`;
  const review = () => start(session, { prompt: { command: "reeve review", text: base ? `--base=${base}` : "" } });
  const ref = h("input", { placeholder: "Since a ref", "aria-label": "Since a ref", value: named.has(which) ? "" : which, onchange: () => (location.hash = address(ref.value.trim())) });
  const view = fetched([() => command("compare", { session, ...target }, { session })], ["state"], (/** @type {Comparison} */ change) => {
    base = change.base;
    return change.files.length ? fileDiffs(change.files) : empty("No files changed", `No file differs in ${change.name}.`);
  });
  const choices = h("div", "line choices",
    [...named].map(([key, name]) => (session || key !== "session") && h("a", { className: "button", href: address(key), "aria-current": key === which }, name)),
    ref, h("span", "grow"), which !== "session" && control("Review", review, ""));
  return { ...view, element: h("div", "column", choices, view.element) };
}
