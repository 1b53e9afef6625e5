/** Patients whose next scan or work-up is due. */

import { attempt } from "../shared/alerts.js";
import { API, call } from "../shared/api.js";
import { answerTo, byId, el, fill, fillRows, row, tag, withDetail } from "../shared/dom.js";
import { counted, dayOf, dotted, examDate, moment, patientFacts, patientName } from "../shared/wording.js";

const PAGE_SIZE = 50;
let offset = 0;

/** @param {FollowUp} entry */
async function close({ id, patient, work_up }) {
  const form = byId("closing");
  form.reset();
  form.outcome.required = work_up;
  fill(byId("close-title"), `Take ${patientName(patient)} off the list?`);
  if (await answerTo(byId("close-dialog"))) await call("POST", `/follow-ups/${id}/closing`, { reason: form.reason.value, outcome: form.outcome.value || null });
}

/** @param {FollowUp} entry */
function standing({ closed_at, closed_by, outcome, reason, due_on, overdue_on, optional, work_up }) {
  if (closed_at) return withDetail(dotted(outcome?.replaceAll("_", " "), reason), `${closed_by}, ${moment(closed_at)}`);
  const isOverdue = new Date(`${overdue_on}T23:59`) < new Date();
  return el("span", {}, `${dayOf(due_on)} `, isOverdue && tag("Overdue", "bad"), " ", work_up && tag("Needs an outcome", "warn"), optional && tag("Optional"));
}

/** @param {FollowUp} entry */
function entryRow(entry) {
  const { id, patient, read_id, category, recommendation, closed_at, late_prior, withheld, study_id } = entry;
  const act = () => (closed_at ? call("DELETE", `/follow-ups/${id}/closing`) : close(entry));
  return row(
    [
      withDetail(el("a", { href: `/patients/${patient.id}` }, patientName(patient)), patientFacts(patient)),
      el("span", {}, el("a", { href: withheld ? `/studies/${study_id}` : `/reads/${read_id}/report` }, examDate(entry)), " ", late_prior && tag("New prior", "warn")),
      dotted(category && `Lung-RADS ${category}`, recommendation),
      standing(entry),
    ],
    [el("button", { onclick: attempt(() => act().then(refresh)) }, closed_at ? "Reopen" : "Close…")],
  );
}

async function whyNoOne() {
  if (byId("show").value === "closed") return "No entry has been closed by hand.";
  const { total } = await call("GET", "/follow-ups?show=open&limit=1");
  if (total) return `No one is due yet. Choose "All that are open" to see ${counted(total, "later entry", "later entries")}.`;
  return "No one. A patient is listed once a signed report recommends another scan or a work-up.";
}

/** @returns {Promise<unknown>} */
async function refresh() {
  const query = `show=${byId("show").value}`;
  const { items, total } = await call("GET", `/follow-ups?${query}&limit=${PAGE_SIZE}&offset=${offset}`);
  if (!items.length && offset) return turnTo(offset - PAGE_SIZE);
  byId("csv").href = `${API}/follow-ups.csv?${query}`;
  fillRows(byId("entries"), items.map(entryRow), total ? "" : await whyNoOne());
  fill(byId("range"), total > 0 && `${offset + 1}–${offset + items.length} of ${total}`);
  byId("previous-page").disabled = offset === 0;
  byId("next-page").disabled = offset + items.length >= total;
}

/** @param {number} first */
function turnTo(first) {
  offset = first;
  return refresh();
}

byId("show").onchange = attempt(() => turnTo(0));
byId("previous-page").onclick = attempt(() => turnTo(offset - PAGE_SIZE));
byId("next-page").onclick = attempt(() => turnTo(offset + PAGE_SIZE));
attempt(refresh)();
