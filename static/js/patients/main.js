/** The patients page, for admins: corrected identities, merging and splitting, and the record of it all. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, fillRows, row, withDetail } from "../shared/dom.js";
import { counted, dotted, examDate, moment, patientFacts, patientName } from "../shared/wording.js";
import { inFull, merge, remove, rule, split } from "./changes.js";

const ACTS = { merged: "Merged", split: "Split", corrected: "Correction accepted", declined: "Correction declined" };

/** The patient for whom the other half of a merge is being looked for. @type {Patient | null} */
let merging = null;

/** @param {string} label @param {() => unknown} action */
const button = (label, action) => el("button", { onclick: attempt(async () => Promise.resolve(action()).then(refresh)) }, label);

/** @param {Person} person */
const who = (person) => withDetail(patientName(person), dotted(patientFacts(person), person.issuer && `issued by ${person.issuer}`));

/** @param {Correction} each */
function correctionRow(each) {
  const study = withDetail(el("a", { href: `/studies/${each.study_id}` }, each.accession || `Study ${each.study_id}`), counted(each.new_images, "new image"));
  return row([study, who(each.stored), who(each.claimed)], [button("Accept", () => rule(each, true)), button("Decline", () => rule(each, false))]);
}

/** @param {Patient} patient */
function patientRow(patient) {
  const studies = patient.studies.map((study) => el("div", {}, el("a", { href: `/studies/${study.id}` }, dotted(examDate(study), study.description))));
  const former = merging;
  const alone = [button("Merge…", () => (merging = patient)), button("Split…", () => split(patient)), button("Delete…", () => remove(patient))];
  const target = former && former.id !== patient.id && button("Into this one", () => merge(former, patient).finally(() => (merging = null)));
  return row([who(patient), el("div", {}, ...studies)], former ? [target] : alone);
}

/** @param {IdentityChange} change */
function changeRow({ created_at, by, act, reason, study_ids, before, after }) {
  return row([withDetail(moment(created_at), by), withDetail(`${ACTS[act]}: study ${study_ids.join(", ")}`, reason), who(before), who(after)], []);
}

async function refresh() {
  const q = byId("search").value;
  const paths = ["/corrections", `/patients?${new URLSearchParams({ q, limit: "10" })}`, "/identity-changes?limit=50"];
  const [corrections, patients, changes] = await Promise.all(paths.map((path) => call("GET", path)));
  if (q !== byId("search").value) return;
  const rest = (/** @type {Page<unknown>} */ { items, total }, none = "") => (total > items.length ? `And ${total - items.length} more.` : total ? "" : none);
  byId("disputed").hidden = !corrections.total;
  fillRows(byId("corrections"), corrections.items.map(correctionRow), rest(corrections));
  fillRows(byId("patients"), patients.items.map(patientRow), rest(patients, q ? "No patient matches." : "None yet. Patients come with the studies that are imported."));
  fillRows(byId("changes"), changes.items.map(changeRow), rest(changes, "No patient has been merged, split or corrected."));
  byId("merging").hidden = !merging;
  fill(byId("merging"), merging && `Find the patient whom ${inFull(merging)} is to be merged into. `, button("Cancel", () => (merging = null)));
}

byId("search").oninput = attempt(refresh);
attempt(refresh)();
