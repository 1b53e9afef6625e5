/** For admins: what a run learns from, and what may happen without them. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, checkbox, el, fill } from "../shared/dom.js";

/** What the form asks of a run. */
export function runRequest() {
  const form = new FormData(byId("settings"));
  const studies = {
    acquired_from: form.get("acquired_from") || null,
    acquired_to: form.get("acquired_to") || null,
    scanners: form.getAll("scanners"),
    reader_ids: form.getAll("reader_ids").map(Number),
    include_out_of_scope: form.has("include_out_of_scope"),
  };
  return { fine_tune: form.has("fine_tune"), studies };
}

export async function startSettings() {
  const [policy, scanners, users] = await Promise.all(["/training-policy", "/scanners", "/users?limit=500"].map((path) => call("GET", path)));
  const [form, { studies }] = [byId("settings"), policy.run];
  /** @param {string} name @param {string | number} value @param {string} text */
  const choice = (name, value, text) => {
    const box = Object.assign(checkbox(studies[name].includes(value)), { name, value: String(value) });
    return el("label", { className: "check" }, box, text);
  };
  byId("scanners").append(...scanners.items.map((/** @type {{name: string}} */ { name }) => choice("scanners", name, name)));
  byId("readers").append(...users.items.map((/** @type {User} */ { id, name }) => choice("reader_ids", id, name)));
  form.acquired_from.value = studies.acquired_from ?? "";
  form.acquired_to.value = studies.acquired_to ?? "";
  form.include_out_of_scope.checked = studies.include_out_of_scope;
  form.fine_tune.checked = policy.run.fine_tune;
  form.auto_promote.checked = policy.auto_promote;
  form.retrain_every.value = policy.retrain_every ?? "";

  form.oninput = () => fill(byId("saved"));
  form.onsubmit = attempt(async () => {
    const automatic = { auto_promote: form.auto_promote.checked, retrain_every: form.retrain_every.valueAsNumber || null };
    await call("PUT", "/training-policy", { ...automatic, run: { ...policy.run, ...runRequest() } });
    fill(byId("saved"), "Saved.");
  });
}
