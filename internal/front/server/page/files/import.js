import { command } from "./api.js";
import { control, h, toast } from "./dom.js";
import { count, link } from "./format.js";
import { fetched } from "./view.js";

/** @param {File} file */
async function importFile(file) {
  let exported;
  try {
    exported = JSON.parse(await file.text());
  } catch {
    throw new Error(`${file.name} is not JSON. Choose a file that reeve or OpenCode exported.`);
  }
  /** @type {{warnings: string[] | null}} */
  const { warnings } = await command("import", exported);
  if (warnings) toast(warnings.join("\n"), true);
  location.hash = link(exported.info.id);
}

/** The ways to bring in sessions: from the other programs on the server's machine, or from a file. */
export function importView() {
  /** @param {Offer} offer */
  const bring = async ({ from }) => {
    /** @type {Record<"ids" | "warnings" | "failures", string[] | null>} */
    const done = await command("import-from", from).finally(view.refresh);
    const problems = [...(done.warnings ?? []), ...(done.failures ?? [])];
    toast([`Imported ${count(done.ids?.length ?? 0, "session")}.`, ...problems].join("\n"), problems.length > 0);
  };
  /** @param {Offer} offer */
  const row = (offer) => h("li", "line activity", h("span", "grow", `${count(offer.sessions, "session")} from ${offer.program}`), control("Import", () => bring(offer)));
  const onchange = () => chooser.files?.[0] && importFile(chooser.files[0]).catch(toast).finally(() => (chooser.value = ""));
  /** @type {HTMLInputElement} */
  const chooser = h("input", { type: "file", accept: ".json", "aria-label": "An exported session", onchange });
  const view = fetched([() => command("importable")], [], (/** @type {Offer[] | null} */ offers) => h("ul", "card rows",
    offers?.length ? offers.map(row) : h("li", "quiet", "OpenCode, Claude Code and Codex have nothing new for this project."),
    h("li", "line activity", h("span", "grow", "An exported session"), chooser)));
  return view;
}
