// The password is kept for this tab and this origin alone, and sent only as a header.

const directory = new URLSearchParams(location.search).get("directory") ?? "";

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {{username: string, password: string}} login */
export function remember({ username, password }) {
  sessionStorage.setItem("authorization", `Basic ${base64(`${username}:${password}`)}`);
}

/** @param {string} text */
const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

/**
 * The page's place is shared, so it takes in the work of terminals and of the background too.
 * @param {string} path
 * @param {RequestInit} options
 * @param {Where} where
 */
async function send(path, options = {}, where = {}) {
  const place = base64(JSON.stringify({ dir: directory, shared: true, ...where }));
  const headers = { authorization: sessionStorage.getItem("authorization") ?? "", "reeve-place": place, ...options.headers };
  const response = await fetch(`.${path}`, { ...options, headers, credentials: "omit" });
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw new Refusal(response.status, problem?.data?.message ?? response.statusText);
}

/** @param {string} path */
export const get = async (path) => (await send(path)).json();

/**
 * @param {string} path
 * @param {unknown} [body]
 * @param {Where} [where]
 */
export const post = async (path, body, where) => (await send(path, { method: "POST", body: JSON.stringify(body) }, where)).json();

/**
 * Sends a command of reeve's own protocol. Given a session, it is carried out in that one's folder, by the host that has it.
 * @param {string} name
 * @param {unknown} [request]
 * @param {Where} [where]
 */
export const command = (name, request = null, where = {}) => post(`/reeve/v1/${name}`, request, where);

/**
 * Sends a command whose request is the id of its session.
 * @param {string} name
 * @param {string} session
 */
export const order = (name, session) => command(name, session, { session });

/**
 * Trades the ticket that `reeve web` gave the browser for the password.
 * @param {string} ticket
 */
export async function redeem(ticket) {
  remember(await (await send("/ticket", { method: "POST", headers: { "x-reeve-ticket": ticket } })).json());
}

/** @param {string} id */
export const sessionPath = (id) => `/reeve/session/${encodeURIComponent(id)}`;

/**
 * Follows the events of every host for good. Each connection starts with a "connected"
 * event and a recap of what is under way, and ends with a "disconnected" one.
 * @param {(event: ReeveEvent) => void} hear
 */
export async function follow(hear) {
  for (;;) {
    try {
      await readLines(await send("/reeve/event?recap=true"), (line) => {
        if (line.startsWith("data: ")) hear(JSON.parse(line.slice("data: ".length)));
      });
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) throw error;
    }
    hear({ kind: "disconnected", time: Date.now(), data: null });
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

/**
 * @param {Response} response
 * @param {(line: string) => void} each
 */
async function readLines(response, each) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    lines.forEach(each);
  }
}
