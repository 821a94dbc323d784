// Every node of the page is made here, and text only ever becomes a text node.

/**
 * Makes an element. A property whose name has a dash is set as an attribute.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, unknown>} properties its classes, or its properties
 * @param {Child[]} children
 */
export function h(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  const all = typeof properties === "string" ? { className: properties } : properties;
  for (const [name, value] of Object.entries(all)) {
    if (name.includes("-")) element.setAttribute(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  return fill(element, children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(visible(String(child)));
  };
  add(children);
  element.replaceChildren(fragment);
  return element;
}

/**
 * Shows the characters that would otherwise hide or reorder a command that is up for approval.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[^\P{Cc}\n\t\r]|\r(?!\n|$)|[\u202a-\u202e\u2066-\u2069]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
export function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function button(label, onclick, className = "") {
  return h("button", { type: "button", className, onclick }, label);
}

/**
 * A small button whose failure is shown. The second half of a double click does nothing.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
export const control = (label, act, className = "plain") => button(label, (event) => event.detail > 1 || act().catch(toast), className);

/**
 * Has the browser save a text as a file.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/**
 * A disclosure whose content is made when it is first opened.
 * @param {string} className
 * @param {Child} summary
 * @param {() => Child} content
 */
export function fold(className, summary, content, open = false) {
  const body = h("div", "fold-body", open && content());
  const ontoggle = () => body.hasChildNodes() || fill(body, content());
  return h("details", { className: `fold ${className}`, open, ontoggle }, h("summary", "", summary), body);
}

/** @param {string} status */
export const mark = (status) => h("span", { className: "mark", role: "img", "aria-label": status, "data-status": status });

/** @param {string} status */
export const badge = (status, label = status) => h("span", { className: "badge", "data-status": status }, label);

/**
 * @param {string} title
 * @param {Child[]} hint
 */
export const empty = (title, ...hint) => h("div", "empty", h("h2", "", title), h("p", "", hint));

/** @param {[string, Child][]} figures */
export const stats = (figures) => h("dl", "stats", figures.map(([name, value]) => h("div", "", h("dt", "", name), h("dd", "", value))));

/**
 * Shows a problem in the corner, until it is clicked or has been there a while.
 * @param {unknown} problem
 * @param {boolean} lasting keeps it until it is dismissed, for text that may have to be copied
 */
export function toast(problem, lasting = false) {
  const note = h("div", { className: "toast", role: "alert", onclick: () => getSelection()?.toString() || note.remove() }, problem instanceof Error ? problem.message : String(problem));
  document.querySelector(".toasts")?.append(note);
  if (!lasting) setTimeout(() => note.remove(), 12_000);
}
