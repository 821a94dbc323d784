import { command } from "./api.js";
import { control, empty, h, toast } from "./dom.js";
import { count } from "./format.js";
import { fetched } from "./view.js";

/** @param {Worktree} w */
const workIn = (w) => `${count(w.commits, "commit")} and ${count(w.uncommitted, "uncommitted file")}`;

/**
 * Offers to merge, keep or discard a worktree, and settles once that is done.
 * @param {string} name
 * @param {Where} [where] any place in its repository
 */
export async function offerToFinish(name, where) {
  /** @type {Worktree} */
  const w = await command("find-worktree", name, where);
  const choices = [
    ["Keep", "Go on with it later."],
    ["Merge", `Commit it all, merge it into ${w.into || "the main checkout"} and remove the worktree.`],
    ["Discard", "Remove the worktree. Git keeps its work under another ref."],
  ];
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", "card", h("h2", "", `${w.branch} has ${workIn(w)}`),
    choices.map(([label, meaning]) => h("div", "line", control(label, async () => dialog.close(label), ""), h("span", "quiet grow", meaning))));
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  const discard = dialog.returnValue === "Discard";
  if (discard || dialog.returnValue === "Merge") toast(await command("finish-worktree", { name, discard }, where), discard);
}

/**
 * The repository's named worktrees.
 * @param {(name: string) => void} startIn
 */
export function worktreesView(startIn) {
  /** @param {Worktree} w */
  const row = (w) => h("li", "line activity",
    h("strong", { className: "grow", title: w.root }, w.branch),
    h("span", "quiet", workIn(w)),
    control("New session", async () => startIn(w.name)),
    control("Finish", () => offerToFinish(w.name).finally(view.refresh)));
  const view = fetched([() => command("worktrees")], ["job"], (/** @type {Worktree[]} */ all) =>
    all.length ? h("ul", "card rows", all.map(row)) : empty("No worktrees", "Name one under a new session's prompt, and that session works on a branch of its own."));
  return view;
}
