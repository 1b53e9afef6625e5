/** For admins: who reads which study, and the site's reading mode. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, checkbox, el, fill } from "../shared/dom.js";
import { examDate, patientName } from "../shared/wording.js";

export const isAdmin = document.body.dataset.role === "admin";

export async function startModeChoice() {
  byId("reading-mode").value = (await call("GET", "/reading-mode")).mode;
  byId("reading-mode").onchange = attempt(() => call("PUT", "/reading-mode", { mode: byId("reading-mode").value }));
}

/** @param {Study} study @param {() => Promise<unknown>} onChange */
export async function assign(study, onChange) {
  /** @type {Page<User>} */
  const { items } = await call("GET", "/users?limit=500");
  const isAssigned = (/** @type {number} */ id) => study.assignees.some(({ user_id }) => user_id === id);
  const users = items.filter(({ id, disabled }) => !disabled || isAssigned(id));
  const boxes = users.map(({ id }) => checkbox(isAssigned(id)));
  fill(byId("assign-title"), `Assign ${patientName(study.patient)}, ${examDate(study)}`);
  fill(byId("readers"), ...users.map(({ name }, i) => el("label", { className: "check" }, boxes[i], name)));
  byId("blind").checked = study.blind || study.assignees.length < 2;

  /** @type {HTMLDialogElement} */
  const dialog = Object.assign(byId("assign-dialog"), { returnValue: "" });
  dialog.onclose = attempt(async () => {
    if (!dialog.returnValue) return;
    const user_ids = users.filter((_, i) => boxes[i].checked).map(({ id }) => id);
    await call("PUT", `/studies/${study.id}/assignees`, { user_ids, blind: byId("blind").checked });
    await onChange();
  });
  dialog.showModal();
}
