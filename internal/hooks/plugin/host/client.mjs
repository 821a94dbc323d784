// The `client` that plugins get: the methods of OpenCode's SDK, over the host's own pipe.
import { EventEmitter, on } from "node:events";
import { call, notify } from "./channel.mjs";

/** No such host exists: `fetch` hands requests for it to reeve. */
export const serverUrl = new URL("http://reeve.invalid");

const networkFetch = globalThis.fetch;
globalThis.fetch = async (/** @type {string | URL | Request} */ resource, /** @type {RequestInit} */ init = {}) => {
  if (!String(resource instanceof Request ? resource.url : resource).startsWith(serverUrl.href)) return networkFetch(resource, init);
  const request = new Request(resource, init);
  const { pathname, search } = new URL(request.url);
  const { status, body } = await call("request", { method: request.method, target: pathname + search, body: await request.text() });
  return new Response(body || null, { status, headers: { "content-type": "application/json" } });
};

/** @typedef {{path?: Record<string, string>, query?: Record<string, unknown>, body?: unknown, throwOnError?: boolean, responseStyle?: string}} Options */

/**
 * @param {string} method
 * @param {string} template
 */
function route(method, template) {
  return async (/** @type {Options} */ options = {}) => {
    const url = new URL(template.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(String(options.path?.[name]))), serverUrl);
    for (const [name, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const request = new Request(url, method === "GET" ? {} : { method, body: JSON.stringify(options.body) });
    const response = await fetch(request);
    const value = JSON.parse((await response.text()) || "{}");
    if (!response.ok && options.throwOnError) throw value;
    if (options.responseStyle === "data") return response.ok ? value : undefined;
    return { [response.ok ? "data" : "error"]: value, request, response };
  };
}

const get = (/** @type {string} */ path) => route("GET", path);
const post = (/** @type {string} */ path) => route("POST", path);

const events = new EventEmitter();

/** Hands an event to those who called `client.event.subscribe`. */
export const deliver = (/** @type {object} */ event) => events.emit("event", event);

async function subscribe() {
  const all = on(events, "event");
  notify("watch");
  async function* stream() {
    for await (const [event] of all) yield event;
  }
  return { stream: stream() };
}

const session = "/session/{id}";

// What plugins may not do is here too, so that they get reeve's reason and not a TypeError.
export const client = {
  app: { log: post("/log"), agents: get("/agent") },
  auth: { set: route("PUT", "/auth/{id}") },
  command: { list: get("/command") },
  config: { get: get("/config"), update: route("PATCH", "/config"), providers: get("/config/providers") },
  event: { subscribe },
  file: { list: get("/file"), read: get("/file/content"), status: get("/file/status") },
  find: { text: get("/find"), files: get("/find/file"), symbols: get("/find/symbol") },
  formatter: { status: get("/formatter") },
  lsp: { status: get("/lsp") },
  mcp: { status: get("/mcp"), add: post("/mcp") },
  path: { get: get("/path") },
  project: { list: get("/project"), current: get("/project/current") },
  provider: { list: get("/provider") },
  session: {
    list: get("/session"), create: post("/session"), status: get("/session/status"),
    get: get(session), update: route("PATCH", session), delete: route("DELETE", session),
    messages: get(`${session}/message`), message: get(`${session}/message/{messageID}`),
    prompt: post(`${session}/message`), promptAsync: post(`${session}/prompt_async`),
    ...Object.fromEntries(["children", "todo", "diff"].map((name) => [name, get(`${session}/${name}`)])),
    ...Object.fromEntries(
      ["abort", "command", "fork", "init", "revert", "shell", "summarize", "unrevert"].map((name) => [name, post(`${session}/${name}`)]),
    ),
  },
  tool: { ids: get("/experimental/tool/ids"), list: get("/experimental/tool") },
  tui: {
    showToast: post("/tui/show-toast"), appendPrompt: post("/tui/append-prompt"), submitPrompt: post("/tui/submit-prompt"),
    executeCommand: post("/tui/execute-command"), publish: post("/tui/publish"),
  },
  vcs: { get: get("/vcs") },
  postSessionIdPermissionsPermissionId: post(`${session}/permissions/{permissionID}`),
};
