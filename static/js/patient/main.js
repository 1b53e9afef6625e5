/** One patient: every exam, and each nodule's course through them. */

import { attempt } from "../shared/alerts.js";
import { API, call } from "../shared/api.js";
import { byId, el, fill, row, table, tag, withDetail } from "../shared/dom.js";
import { dayOf, dotted, examDate, patientFacts, patientName, seriesSize } from "../shared/wording.js";

/** @param {PatientHistory["exams"][0]} exam */
function examRow({ study, reports }) {
  const primary = study.series.find(({ is_primary }) => is_primary) ?? study.series[0];
  const told = reports.map(({ impression, signed_by, flags }) =>
    el("div", {}, withDetail(impression[0], `${impression.slice(1).join(" ")} Signed by ${signed_by}.`), ...flags.map((flag) => el("p", { className: "notice" }, flag))),
  );
  return row(
    [
      withDetail(el("a", { href: `/studies/${study.id}` }, examDate(study)), dotted(study.description, seriesSize(primary))),
      told.length ? el("div", { className: "stack" }, ...told) : tag(study.read_state === "signed" ? "No report to show" : "Not signed"),
    ],
    reports.map(({ read_id }) => el("a", { className: "button", href: `/reads/${read_id}/report` }, "Report")),
  );
}

/** @param {PatientHistory["nodules"][0]} history */
function noduleCard({ read_id, site, change, nodule: { number, now, earlier } }) {
  const rows = [...(now ? [now] : []), ...earlier].map(({ date, type, diameter_mm, volume_mm3, slice_mm, category }) => [
    date ? dayOf(date) : "No date", type?.replace("_", "-") ?? "–", `${diameter_mm.toFixed(1)} mm`, volume_mm3 ? `${Math.round(volume_mm3)} mm³` : "–", `${slice_mm} mm`, category ?? "–",
  ]);
  return el(
    "div",
    { className: "card" },
    el("div", { className: "row" }, el("h2", {}, dotted(`Nodule ${number}`, site)), el("span", { className: "muted" }, dotted(...change))),
    el("img", { className: "figure", loading: "lazy", src: `${API}/reads/${read_id}/report/nodules/${number}.png`, alt: `Key images and growth of nodule ${number}` }),
    table(["Exam", "Type", "Mean diameter", "Volume", "Slices", "Lung-RADS"], rows),
  );
}

attempt(async () => {
  /** @type {PatientHistory} */
  const { patient, exams, nodules } = await call("GET", `/histories/${byId("patient").dataset.patient}`);
  fill(byId("name"), patientName(patient));
  fill(byId("facts"), patientFacts(patient));
  fill(byId("exams"), ...exams.map(examRow));
  fill(byId("nodules"), ...nodules.map(noduleCard));
  /** @type {FollowUp[]} */
  const due = (await call("GET", `/follow-ups?show=open&patient=${patient.id}`)).items;
  fill(byId("due"), ...due.map(({ due_on, recommendation }) => el("p", { className: "notice info" }, `Due from ${dayOf(due_on)}: ${recommendation}`)));
})();
