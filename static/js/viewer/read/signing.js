/** Ending one's own pass, signing and amending: only once all is saved, and after saying what is being signed. */

import { attempt } from "../../shared/alerts.js";
import { call } from "../../shared/api.js";
import { answerTo, byId, el, fill } from "../../shared/dom.js";
import { counted, examDate, patientName, seriesName, withoutGuideline } from "../../shared/wording.js";
import { state, update, watch } from "../store.js";
import { adopt, allSaved, reopen } from "./saving.js";
import { nodulesLeftOut } from "./team.js";

export function startSigning() {
  watch(["read", "saveState"], () => {
    const { signed_at, findings_withheld, amends_id, consensus } = state.read;
    const what = amends_id ? "amendment" : consensus ? "consensus" : "read";
    Object.assign(byId("sign"), { hidden: signed_at !== null, disabled: state.saveState === "stalled" });
    byId("sign").textContent = findings_withheld ? "End my pass" : `Sign ${what}`;
    byId("amend").hidden = !signed_at;
    byId("discard").hidden = Boolean(signed_at) || !amends_id;
  });

  byId("sign").onclick = attempt(async () => {
    if (!(await allSaved()) || state.read.signed_at) return;
    if (!state.read.findings_withheld) return sign();
    if (!(await answerTo(byId("pass-dialog")))) return;
    await call("POST", `/reads/${state.read.id}/own-pass`);
    await reopen();
    if (!doubtsToSettle().length) await sign();
  });
  byId("amend").onclick = attempt(async () => {
    if (!(await answerTo(byId("amend-dialog")))) return;
    await call("POST", `/reads/${state.read.id}/amendment`, { reason: byId("amendment-reason").value });
    await reopen();
  });
  byId("discard").onclick = attempt(async () => {
    if (!confirm("Discard this amendment, and go back to the signed read?")) return;
    await allSaved();
    await call("DELETE", `/reads/${state.read.id}`);
    await reopen();
  });
  byId("report").onclick = () => allSaved().then((accepted) => accepted && openReport());
  byId("next-study").onclick = () => allSaved().then((accepted) => accepted && openNext());
}

const openReport = () => location.assign(`/reads/${state.read.id}/report`);
const openNext = () => location.assign(`/next?after=${state.study.id}`);

async function sign() {
  const { id, revision, complete, amends_id, consensus } = state.read;
  /** @type {Drafted} */
  const { report, wording, questions, digest } = await call("GET", `/reads/${id}/report`);
  if (questions.length && report.guideline && report.guideline !== "none") return openReport();
  const doubts = [...doubtsToSettle(), ...questions.map(({ text }) => `Not answered: ${text}`)];
  const impression = el("p", {}, `${wording.after.Impression.join(" ")} `, el("a", { href: `/reads/${id}/report` }, "Open the report"));
  fill(byId("sign-summary"), ...summary(), impression, ...[withoutGuideline(report), ...doubts].map((doubt) => doubt && el("p", { className: "notice" }, doubt)));
  byId("more-nodules").checked = Boolean(amends_id || consensus) && !complete;
  // Enter signs at once only when there is nothing to think about.
  const answer = await answerTo(byId("sign-dialog"), byId(doubts.length ? "cancel-signing" : "sign-and-next"));
  if (!answer) return;
  const signature = call("POST", `/reads/${id}/signature`, { revision, digest, complete: !byId("more-nodules").checked });
  adopt(await signature.catch((error) => reopen().then(() => Promise.reject(error))));
  update({ tool: "window" });
  if (answer === "next") openNext();
}

function summary() {
  const { study, series, read, seen } = state;
  const marks = Object.keys(read.marks).length;
  const covered = study.series.filter(({ id }) => read.series_ids.includes(id));
  const seenOf = (/** @type {Series} */ { id, shape }) => (id === series.id ? `: ${seen.size} of ${shape[0]} slices seen` : "");
  return [
    el("p", {}, el("strong", {}, patientName(study.patient)), `, ${examDate(study)}`),
    ...covered.map((each) => el("p", {}, seriesName(each), seenOf(each))),
    el("p", {}, marks ? `${counted(marks, "nodule")} marked.` : "No nodule marked."),
  ];
}

function doubtsToSettle() {
  const { read, analysis } = state;
  if (read.consensus) return nodulesLeftOut() ? [`${counted(nodulesLeftOut(), "nodule")} that a reader marked will count as normal.`] : [];
  if (!analysis) return ["This series has not been analysed, so no model has looked for nodules."];
  const unreviewed = analysis.items.filter(({ id, score }) => score >= analysis.threshold && !read.verdicts[id]).length;
  return unreviewed ? [`${counted(unreviewed, "finding")} not reviewed. Training will not take them as normal.`] : [];
}
