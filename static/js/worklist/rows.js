/** One study in the worklist. */

import { el, tag } from "../shared/dom.js";
import { STATUS, counted, dotted, examDate, moment, patientFacts, patientName, seriesSize, syntheticTag } from "../shared/wording.js";

/** @type {Record<Study["read_state"], [string, string]>} */
const READ_STATE = { unread: ["Unread", ""], draft: ["Draft", "info"], signed: ["Signed", "good"] };

/** @param {Study} study @param {(() => void) | null} onAssign */
export function studyRow(study, onAssign) {
  const link = el("a", { href: `/studies/${study.id}` }, patientName(study.patient));
  const primary = study.series.find((series) => series.is_primary) ?? study.series[0];
  const warnings = study.series.flatMap((series) => series.warnings);
  const others = study.series.length > 1 ? `and ${study.series.length - 1} more` : primary.description;
  const isLimited = study.status === "analysed" && study.limitations.length > 0;
  // A signed read may have been shown another model's findings, or none.
  const count = study.finding_count !== null && study.read_state !== "signed" && counted(study.finding_count, "finding");
  const row = el(
    "tr",
    {},
    cell([link, study.synthetic && syntheticTag()], patientFacts(study.patient)),
    cell([examDate(study), " ", study.is_prior && tag("Prior")], study.description),
    cell([study.accession || "–"]),
    cell([`${seriesSize(primary)} `, primary.pixels_dropped_at && tag("Images removed"), warnings.length > 0 && tag(counted(warnings.length, "warning"), "warn")], others),
    cell([moment(study.created_at)]),
    cell([isLimited ? tag("Analysed in part", "warn") : tag(...STATUS[study.status])], dotted(count, study.status_reason, ...study.limitations)),
    cell([tag(...READ_STATE[study.read_state]), " ", study.series.some(({ late }) => late) && tag("New images", "warn"), study.late_prior && tag("New prior", "warn")]),
    readers(study, onAssign),
  );
  row.dataset.study = String(study.id);
  row.onclick = (event) => {
    if (!(/** @type {Element} */ (event.target).closest("a, button")) && getSelection()?.isCollapsed) link.click();
  };
  return row;
}

/** @param {Study} study @param {(() => void) | null} onAssign */
function readers({ assignees, is_blinded }, onAssign) {
  const names = assignees.map(({ name, signed }) => (signed ? `${name} ✓` : name)).join(", ");
  const button = onAssign && el("button", { className: "quiet", onclick: onAssign, title: "Assign" }, names || "Assign…");
  return cell([button ?? (names || "–")], is_blinded ? "Blind" : null);
}

/** @param {import("../shared/dom.js").Child[]} main @param {string | null} [detail] */
function cell(main, detail) {
  return el("td", {}, ...main, detail && el("small", { title: detail }, detail));
}
