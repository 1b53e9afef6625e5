/** Changing whose a study is, and deleting a patient. Each asks first. */

import { call } from "../shared/api.js";
import { answerTo, byId, checkbox, el, fill } from "../shared/dom.js";
import { counted, dotted, examDate, patientFacts, patientName } from "../shared/wording.js";

/** @type {HTMLFormElement} */
const form = byId("change");

/** @param {Person} person */
export const inFull = (person) => `${patientName(person)} (${patientFacts(person)})`;

/** @param {string} question @param {string} consequence */
async function reasonFor(question, consequence, isSplit = false) {
  fill(byId("question"), question);
  fill(byId("consequence"), consequence);
  form.split.hidden = form.split.disabled = !isSplit;
  form.reason.value = "";
  return (await answerTo(byId("reason-dialog"))) ? form.reason.value : null;
}

/** @param {Correction} correction @param {boolean} accept */
export async function rule({ id, stored, claimed }, accept) {
  const consequence = accept ? "Its marks and reads go with it, and any new images are added." : "Any new images that came with the other identity are deleted.";
  const reason = await reasonFor(`${accept ? "File this study under" : "Keep this study under"} ${inFull(accept ? claimed : stored)}?`, consequence);
  if (reason) await call("POST", `/corrections/${id}/ruling`, { accept, reason });
}

/** @param {Patient} former @param {Patient} kept */
export async function merge(former, kept) {
  const reason = await reasonFor(`Merge ${inFull(former)} into ${inFull(kept)}?`, "Studies that come later under the first go to the second too. Splitting undoes it.");
  if (reason) await call("POST", `/patients/${former.id}/merge`, { into: kept.id, reason });
}

/** @param {Patient} patient */
export async function split(patient) {
  const boxes = patient.studies.map((study) => {
    const box = checkbox(patient.studies.length === 1);
    box.onchange = () => box.checked && suggest(study.sent_as ?? patient);
    return { study, box };
  });
  const label = (/** @type {Study} */ study) => dotted(examDate(study), study.description, study.accession, study.sent_as && `came as ${inFull(study.sent_as)}`);
  fill(byId("moved"), ...boxes.map(({ study, box }) => el("label", { className: "check" }, box, label(study))));
  suggest((patient.studies.length === 1 && patient.studies[0].sent_as) || patient);
  const reason = await reasonFor(`Which studies are not of ${inFull(patient)}?`, "They move, with their marks and reads, to the patient whom you name here.", true);
  if (!reason) return;
  const study_ids = boxes.filter(({ box }) => box.checked).map(({ study }) => study.id);
  const { patient_id, issuer, patient_name, birth_date, sex } = Object.fromEntries(new FormData(form));
  await call("POST", `/patients/${patient.id}/split`, { study_ids, reason, patient: { patient_id, issuer, name: patient_name, birth_date: birth_date || null, sex } });
}

/** @param {Person} person */
function suggest({ patient_id, issuer, name, birth_date, sex }) {
  for (const [field, value] of Object.entries({ patient_id, issuer, patient_name: name, birth_date, sex })) form[field].value = value ?? "";
}

/** @param {Patient} patient */
export async function remove(patient) {
  fill(byId("deleted"), `Delete ${inFull(patient)}, with ${counted(patient.studies.length, "study", "studies")}?`);
  byId("understood").checked = false;
  if (await answerTo(byId("delete-dialog"))) await call("DELETE", `/patients/${patient.id}`);
}
