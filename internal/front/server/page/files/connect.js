// Connects a provider, with a key or a sign-in. The server stores the credential, and never sends it back.

import { command } from "./api.js";
import { button, control, fill, h, toast } from "./dom.js";
import { fetched } from "./view.js";

/** @typedef {import("./composer.js").Composer} Composer */

/**
 * Shows a dialog with one secret field. What goes wrong with an entry is shown there, and it stays open.
 * @param {string} title
 * @param {Child} explanation
 * @param {string} label
 * @param {(entry: string) => Promise<unknown>} take
 */
function askForSecret(title, explanation, label, take) {
  const field = h("input", { type: "password", className: "grow", required: true, autocomplete: "off", placeholder: label, "aria-label": label });
  const problem = h("div", { role: "alert" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    take(field.value.trim()).catch((error) => fill(problem, h("p", "problem", error.message)));
  };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", "card", h("h2", "", title), explanation,
    h("form", { onsubmit }, h("div", "line", field), problem, h("div", "line", h("button", "primary", "Save"), button("Cancel", () => dialog.close()))));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {Provider} provider
 * @param {(said: string) => void} connected
 */
function storeKey({ id }, connected) {
  const explanation = h("p", "quiet", "It is stored on the server's machine, where only you can read it.");
  const dialog = askForSecret(`API key for ${id}`, explanation, "API key", async (key) => {
    if (!/^[!-~]+$/.test(key)) throw new Error("That is not an API key, so nothing was saved. Paste the key alone.");
    const said = await command("set-key", { provider: id, credential: { type: "api", key } });
    dialog.close();
    connected(said);
  });
}

/**
 * Waits for the provider's page to send the browser back, or for its answer to be pasted.
 * @param {Provider} provider
 * @param {(said: string) => void} connected
 */
async function signIn({ id, signIn: title = "" }, connected) {
  /** @type {{id: string, url: string, hint: string}} */
  const flow = await command("begin-sign-in", id);
  const way = /^https?:\/\//.test(flow.url) ? h("a", { href: flow.url, target: "_blank", rel: "noreferrer noopener" }, "Open the sign-in page") : flow.url;
  const explanation = [h("p", "", way), h("p", "quiet", flow.hint)];
  const dialog = askForSecret(title, explanation, "The answer", (text) => command("paste-sign-in", { id: flow.id, text }));
  dialog.addEventListener("close", () => command("cancel-sign-in", flow.id).catch(toast)); // it does nothing to one that has ended
  try {
    connected(await command("await-sign-in", flow.id));
  } finally {
    dialog.close();
  }
}

/**
 * The models of the servers that answer on the server's machine, which from then on are offered with the others.
 * @param {Composer} composer
 */
function localModels(composer) {
  const element = h("ul", "card rows", h("li", "quiet", "Looking for local model servers…"));
  /** @param {{ref: {providerID: string, modelID: string}}} model */
  const row = ({ ref }) => h("li", "line activity",
    h("strong", "grow", `${ref.providerID}/${ref.modelID}`), button("Use", () => composer.startWith({ model: JSON.stringify(ref) })));
  const look = async () => {
    const found = await command("local-models") ?? [];
    if (found.length) await composer.loadModels();
    fill(element, found.length ? found.map(row) : h("li", "quiet", "No local model server answers at its usual port."));
  };
  look().catch((error) => fill(element, h("li", "problem", error.message)));
  return element;
}

/**
 * The local models, and the providers that need nothing but a key or a sign-in.
 * @param {Composer} composer
 */
export function connectView(composer) {
  /** @param {string} said */
  const connected = (said) => {
    toast(said);
    composer.loadModels().catch(toast);
  };
  /** @param {Provider} p */
  const row = (p) => h("li", "line activity",
    h("strong", "grow", p.id),
    p.signIn && control(p.signIn, () => signIn(p, connected)),
    control("Add a key", async () => storeKey(p, connected)));
  /** @param {Provider[]} all */
  const draw = (all) => [localModels(composer), h("ul", "card rows", all.filter((p) => p.offered).map(row))];
  return fetched([() => command("providers")], [], draw);
}
