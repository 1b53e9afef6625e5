/** Whose exam this is, whether the read is saved, and what is amiss with the series. */

import { byId, el, fill, tag, whenChanged } from "../../shared/dom.js";
import { dotted, examDate, moment, patientFacts, patientName, seriesName, syntheticTag } from "../../shared/wording.js";
import { state, watch } from "../store.js";

/** @type {Record<typeof state.saveState, [string, string]>} */
const SAVE_STATE = {
  saved: ["✓ Saved", "good"],
  saving: ["Saving…", ""],
  stalled: ["Not saved: retrying", "bad"],
  refused: ["A change was not saved", "bad"],
};

/** @param {string} main @param {string} detail @param {string} [href] */
const twoLines = (main, detail, href) => el("div", { title: `${main}\n${detail}` }, el("strong", {}, href ? el("a", { href }, main) : main), el("small", {}, detail));

export function startBanner() {
  const { study, series } = state;
  fill(
    byId("banner"),
    twoLines(patientName(study.patient), patientFacts(study.patient), `/patients/${study.patient.id}`),
    twoLines(dotted(examDate(study), study.description), dotted(study.accession && `Accession ${study.accession}`, seriesName(series))),
    study.synthetic && syntheticTag(),
  );

  const drawState = whenChanged((/** @type {[string, string]} */ label) => fill(byId("save-state"), tag(...label)));
  watch(["saveState", "read"], () => {
    if (!state.read) return;
    const { signed_at, reader, complete } = state.read;
    const signed = signed_at && dotted(`Signed by ${reader}, ${moment(signed_at)}`, !complete && "more nodules than marked");
    drawState(signed && state.saveState === "saved" ? [signed, "good"] : SAVE_STATE[state.saveState]);
  });

  watch(["outdated", "read"], () => {
    const { signed_at, series_ids = [], amendment_reason } = state.read ?? {};
    const warnings = [
      series.pixels_dropped_at && `The images were removed on ${moment(series.pixels_dropped_at)}, being old. Marks and reports remain. Send or fetch the study again to see them.`,
      state.outdated && "More slices of this series have arrived. Reload the page to see them.",
      signed_at && !series_ids.includes(series.id) && "Your signed read does not cover this series, or slices of it arrived later.",
      !signed_at && amendment_reason && `Amending: ${amendment_reason}. The signed read stands until you sign this.`,
      study.sent_as && `An admin has filed this study here. Its images name ${patientName(study.sent_as)} (${patientFacts(study.sent_as)}).`,
      ...series.warnings,
    ];
    fill(byId("warnings"), ...warnings.map((warning) => warning && el("p", { className: "notice" }, warning)));
  });
}
