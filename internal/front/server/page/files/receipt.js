import { sessionPath } from "./api.js";
import { badge, button, download, empty, fold, h, mark, stats } from "./dom.js";
import { count, duration, money, tokens, total } from "./format.js";
import { fetched } from "./view.js";

/** @type {Record<string, string>} */
const meanings = {
  proven: "A check of yours fails without the change and passes with it, and the old tests hold.",
  passed: "Your checks pass and the old tests hold, but none was seen to need the change.",
  "self-checked": "Every check passes, but that falls short of proof.",
  unverified: "Nothing was checked.",
  failed: "A criterion does not hold.",
};

/** @param {Receipt} r */
export const meaning = (r) => r.version === 1 && r.verdict === "proven" ? "Your checks pass, and no existing test was changed." : meanings[r.verdict];

/** @type {Record<string, string>} */
const trees = {
  final: "Final tree", "old-tests": "Old tests, new code", without: "Without the change", start: "At the start",
  control: "Final tree, in a view", "new-dependencies": "Only the new dependencies",
};

/** @type {Record<string, string>} */
const challenges = {
  none: "No test could be tried", withstood: "The code passed a fresh agent's test",
  mended: "A fresh agent's test failed, and the code was mended", open: "A fresh agent's test fails",
};

/** @param {Check} check */
export const checkName = (check) => check.run ?? Object.entries(check).map(([key, value]) => `${key}: ${value}`).join(", ");

/** @param {Evidence} e */
export function evidence(e) {
  const summary = [mark(e.passed ? "passed" : "failed"), h("code", "grow", e.source), h("span", "quiet", e.reason ?? duration(e.seconds * 1000))];
  return fold("evidence", summary, () => h("pre", "", e.content), !e.passed);
}

/** @param {Criterion} c */
function criterion(c) {
  const origin = [c.owner === "user" ? "yours" : "the model's", c.baseline && `${c.baseline} at the start`].filter(Boolean).join(" · ");
  return h("li", "criterion",
    h("div", "line", mark(c.status), h("strong", "grow", c.state || c.id), h("span", "quiet", origin), badge(c.status)),
    c.evidence?.length ? c.evidence.map(evidence) : c.checks?.map((check) => h("code", "pending", checkName(check))),
    c.amendments?.map((a) => h("p", "quiet", `Amended from “${a.state}”: ${a.reason}`)));
}

/** @param {ExperimentRun} run */
function experimentRun(run) {
  const status = { for: "passed", against: "failed", none: "neutral" }[run.bearing ?? "none"];
  const cells = [mark(status), h("span", "tree", trees[run.tree] ?? run.tree), h("strong", "result", run.passed ? "passes" : "fails"), h("span", "grow quiet", run.summary)];
  return run.output ? fold("evidence run", cells, () => h("pre", "", run.output), run.bearing === "against") : h("div", "line run", cells);
}

/** @param {Experiment} e */
const experiment = (e) => h("li", "experiment", h("code", "", e.check), e.runs.map(experimentRun));

/** @param {Challenge} c */
const challenge = (c) => h("li", "criterion",
  h("div", "line", mark({ open: "failed", none: "neutral" }[c.outcome] ?? "passed"), h("strong", "grow", challenges[c.outcome])),
  c.note && h("p", "quiet", c.note),
  c.diff && fold("evidence", [h("span", "grow", "Its test")], () => h("pre", "", [c.diff, c.output].join("\n")), c.outcome === "open"));

/**
 * @param {string} title
 * @param {string[] | undefined} items
 */
const listing = (title, items) => !!items?.length && [h("h2", "", title), h("ul", "card rows", items.map((item) => h("li", "", h("code", "", item))))];

/** @param {Receipt} r */
function receipt(r) {
  const tried = (r.experiments ?? []).filter((e) => e.runs.length > 1);
  return [
    h("section", { className: "verdict", "data-status": r.verdict },
      mark(r.verdict),
      h("div", "grow", h("h2", "", r.verdict), h("p", "", meaning(r)), r.reasons.map((reason) => h("p", "reason", reason))),
      button("Download", () => download("receipt.json", JSON.stringify(r, null, 2)))),
    stats([["Attempts", r.attempts], ["Changed", count(r.changed.length, "file")], ["Tokens", tokens(total(r.tokens))], ["Cost", money(r.cost)], ["Tree", h("code", { title: r.tree }, r.tree.slice(0, 10))]]),
    r.summary && h("blockquote", "", r.summary),
    tried.length > 0 && [h("h2", "", "Experiments"), h("ul", "card rows", tried.map(experiment))],
    r.challenge && [h("h2", "", "Challenge"), h("ul", "card rows", challenge(r.challenge))],
    r.criteria.length > 0 && [h("h2", "", "Criteria"), h("ul", "card rows", r.criteria.map(criterion))],
    listing("Changed tests and runner settings", r.changedTests),
    listing("Flaky checks", r.flaky),
    listing("Refused", r.denied.map((d) => `${d.agent}: ${d.tool} ${d.target} (${d.rule})`)),
    listing("Changed files", r.changed),
    listing("Volatile files", r.volatile),
    h("p", "quiet", r.note),
  ];
}

/** @param {string} id */
export function receiptView(id) {
  const paths = [`${sessionPath(id)}/receipt`, `${sessionPath(id)}/criteria`];
  return fetched(paths, ["receipt", "criteria"], (/** @type {Receipt[]} */ receipts, checklist) => {
    const [latest, ...earlier] = receipts.toReversed();
    const open = checklist.open && checklist.criteria.length > 0;
    if (!latest && !open) return empty("No receipt yet", "Give a prompt a check, and reeve will run it and say here what was proven.");
    return [
      open && [h("h2", "", "Being checked"), h("ul", "card rows", checklist.criteria.map(criterion))],
      latest && receipt(latest),
      earlier.length > 0 && h("h2", "", "Earlier receipts"),
      earlier.map((r) => fold("file", [badge(r.verdict), h("span", "grow", r.criteria[0]?.state)], () => h("div", "page", receipt(r)))),
    ];
  });
}
