import { button, fold, h } from "./dom.js";

/** How many lines of a diff are drawn at a time. */
const mostLines = 3000;
const mostOpen = 8;

/**
 * Draws a unified diff, of one file or of several.
 * @param {string} patch
 */
export function diff(patch) {
  const lines = patch.trimEnd().split("\n");
  /** @type {[string, number | string, string][]} */
  const rows = [];
  const several = lines.filter((line) => line.startsWith("+++ ")).length > 1;
  let number = 0, oldLeft = 0, newLeft = 0;
  for (const line of lines) {
    const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [oldLeft, number, newLeft] = [hunk[1] ?? 1, hunk[2], hunk[3] ?? 1].map(Number);
      rows.push(["hunk", "", line]);
    } else if (oldLeft + newLeft > 0 && !line.startsWith("\\")) {
      if (line[0] !== "+") oldLeft--;
      if (line[0] !== "-") newLeft--;
      rows.push(line[0] === "-" ? ["removed", "", line] : [line[0] === "+" ? "added" : "", number++, line]);
    } else if (!/^(diff --git|index |--- |\+\+\+ |new file|deleted file)/.test(line) || (several && /^(---|\+\+\+) /.test(line))) {
      rows.push(["note", "", line]);
    }
  }
  const element = h("div", "diff");
  const more = button("", () => drawMore(), "plain");
  function drawMore() {
    more.remove();
    element.append(...rows.splice(0, mostLines).map((cells) => row(...cells)));
    more.textContent = `Show more: ${rows.length} lines are left`;
    if (rows.length > 0) element.append(more);
  }
  drawMore();
  return element;
}

/**
 * @param {string} kind
 * @param {number | string} number
 * @param {string} line
 */
const row = (kind, number, line) => h("div", kind, h("span", "number", number), h("span", "", line));

/** @param {FileDiff[]} files */
export function fileDiffs(files) {
  return files.map(({ file, patch, additions, deletions, status, renamedFrom, mode, sameContent }, n) => {
    const change = [renamedFrom ? `renamed from ${renamedFrom}` : status !== "modified" && status, mode && `mode ${mode}`].filter(Boolean).join(", ");
    return fold(
      "file",
      [h("code", "grow", file), h("span", "quiet", change), h("span", "plus", `+${additions}`), h("span", "minus", `−${deletions}`)],
      () => (patch ? diff(patch) : h("p", "quiet", sameContent ? "Its content is the same." : "Not shown: it is empty or not text, or the rules protect it.")),
      n < mostOpen,
    );
  });
}
