/** The accounts page: users, for admins, and API tokens. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, row, tag } from "../shared/dom.js";
import { moment } from "../shared/wording.js";

const isAdmin = document.body.dataset.role === "admin";

/** @param {() => Promise<unknown>} action */
const thenRefresh = (action) => attempt(() => action().then(refresh));

/** @param {string} label @param {() => Promise<unknown>} action */
const button = (label, action) => el("button", { onclick: thenRefresh(action) }, label);

/** @param {string} explanation @param {string} secret */
function reveal(explanation, secret) {
  const copy = el("button", { onclick: () => navigator.clipboard.writeText(secret).then(() => fill(copy, "Copied")) }, "Copy");
  // Only HTTPS and localhost have a clipboard.
  fill(byId("secret"), el("p", {}, explanation), el("div", { className: "row" }, el("code", {}, secret), isSecureContext && copy));
  byId("secret").hidden = false;
  byId("secret").scrollIntoView({ block: "nearest" });
}

/** @param {User} user */
async function revealLink({ id, name }, kind = "link") {
  const { path } = await call("POST", `/users/${id}/password-${kind}`);
  reveal(`Give this link to ${name}, to choose a password. It works once, within three days.`, location.origin + path);
}

/** @param {User} user */
function userRow(user) {
  const change = (/** @type {object} */ fields) => () => call("PATCH", `/users/${user.id}`, fields);
  const otherRole = user.role === "admin" ? "radiologist" : "admin";
  const state = user.disabled ? tag("Disabled") : user.has_password ? tag("Active", "good") : user.single_sign_on ? tag("Single sign-on", "good") : tag("No password", "warn");
  const isMe = String(user.id) === document.body.dataset.user;
  const reset = async () => confirm(`End the password, sessions and tokens of ${user.name} now?`) && revealLink(user, "reset");
  const changeOwn = async () => location.assign((await call("POST", `/users/${user.id}/password-link`)).path);
  const link = isMe ? el("button", { onclick: attempt(changeOwn) }, "Change password") : user.has_password ? button("Reset password", reset) : button("Password link", () => revealLink(user));
  const local = user.single_sign_on ? [] : [link, !isMe && button(`Make ${otherRole}`, change({ role: otherRole }))];
  const enabled = [...local, button("Disable", change({ disabled: true }))];
  return row([user.name, user.role, state], isMe ? local : user.disabled ? [button("Enable", change({ disabled: false }))] : enabled);
}

/** @param {Token} token */
function tokenRow({ id, label, user, created_at, expires_at }) {
  return row([label, user.name, moment(created_at), moment(expires_at)], [button("Revoke", () => call("DELETE", `/tokens/${id}`))]);
}

async function refresh() {
  if (isAdmin) fill(byId("users"), ...(await call("GET", "/users?limit=500")).items.map(userRow));
  fill(byId("tokens"), ...(await call("GET", "/tokens?limit=500")).items.map(tokenRow));
}

/** @param {HTMLFormElement} form @param {string} path @param {(created: any) => unknown} onCreated */
function creates(form, path, onCreated) {
  form.onsubmit = thenRefresh(async () => {
    await onCreated(await call("POST", path, Object.fromEntries(new FormData(form))));
    form.reset();
  });
}

if (isAdmin) creates(byId("new-user"), "/users", revealLink);
creates(byId("new-token"), "/tokens", ({ token }) => reveal("Copy the token now. It is not shown again.", token));
attempt(refresh)();
