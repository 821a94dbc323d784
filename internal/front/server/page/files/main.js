import { Refusal, follow, get, redeem, remember } from "./api.js";
import { App } from "./app.js";
import { empty, fill, h } from "./dom.js";
import { setTheme } from "./sidebar.js";

function askForPassword() {
  const username = h("input", { value: "opencode", autocomplete: "username" });
  const password = h("input", { type: "password", required: true, autocomplete: "current-password" });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    remember({ username: username.value, password: password.value });
    location.reload();
  };
  fill(document.body, h("form", { className: "login card", onsubmit },
    h("img", { src: "page/icon.svg", alt: "" }),
    h("h1", "", "reeve"),
    h("p", "quiet", "The server printed its password when it started."),
    sessionStorage.getItem("authorization") && h("p", "problem", "That user name or password was not accepted."),
    h("label", "", "User name", username),
    h("label", "", "Password", password),
    h("button", "primary", "Sign in")));
  password.focus();
}

setTheme(localStorage.getItem("theme"));
const ticket = /^#ticket=(\w+)/.exec(location.hash)?.[1];
if (ticket) {
  history.replaceState(null, "", "#/");
  await redeem(ticket).catch(console.warn); // without it, the password is asked for
}
try {
  const app = new App((await get("/path")).worktree);
  await follow((event) => app.hear(event));
} catch (error) {
  if (error instanceof Refusal && error.status === 401) askForPassword();
  else fill(document.body, empty("The project could not be opened", String(error)));
}
