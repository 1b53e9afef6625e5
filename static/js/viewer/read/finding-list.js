/** The gallery of findings, or the reason why there are none to show. */

import { attempt } from "../../shared/alerts.js";
import { call } from "../../shared/api.js";
import { buttons, byId, el, fill, refill, tag } from "../../shared/dom.js";
import { STATUS, dotted } from "../../shared/wording.js";
import { Thumbnails } from "../image/thumbnails.js";
import { findingName, findings, state, watch } from "../store.js";
import { entry } from "./entries.js";
import { judge, selectFinding, stepFinding } from "./review.js";

/** @type {Record<Decision, [string, string]>} */
const VERDICT = { accept: ["Accepted", "good"], reject: ["Rejected", ""], not_reported: ["Minor", "info"] };

export function startFindingList() {
  const thumbnails = new Thumbnails();
  for (const button of buttons("[data-decision]")) button.onclick = () => judge(/** @type {Decision} */ (button.dataset.decision));
  byId("next-finding").onclick = () => stepFinding(1);
  watch(["read", "analysis", "findingId", "threshold"], () => drawFindings(thumbnails));
  watch(["loaded"], () => thumbnails.drawThoseInSight());
  watch(["series", "analysis", "threshold", "read"], () => fill(byId("analysis-state"), ...analysisState()));
}

/** @param {Thumbnails} thumbnails */
function drawFindings(thumbnails) {
  const { read, findingId } = state;
  const rows = findings().map((finding) => {
    const [verdict, reason] = [read.verdicts[finding.id], read.reasons[finding.id]];
    const judged = verdict && tag(dotted(VERDICT[verdict][0], reason), VERDICT[verdict][1]);
    const score = el("span", { className: "muted", title: "Score: an estimate, from 0 to 1, of the chance that this is a nodule" }, finding.score.toFixed(2));
    const button = entry("finding", findingName(finding), finding, () => selectFinding(finding), score, judged ?? el("span"), thumbnails.of(finding));
    return el("li", { ariaCurrent: String(finding.id === findingId) }, button);
  });
  refill(byId("findings"), ...rows);
  byId("findings").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  const reviewed = findings().filter(({ id }) => read.verdicts[id]).length;
  fill(byId("findings-count"), state.analysis && dotted(rows.length > 0 && `${reviewed} of ${rows.length} reviewed`, `model ${state.analysis.model_id}`));
  byId("review").hidden = !rows.length;
  for (const button of buttons("[data-decision]")) {
    button.disabled = findingId === null || read.signed_at !== null;
    button.ariaPressed = String(findingId !== null && read.verdicts[findingId] === button.dataset.decision);
  }
}

/** @param {string} tone @param {string} title @param {import("../../shared/dom.js").Child[]} rest */
const notice = (tone, title, ...rest) => el("div", { className: `notice ${tone}` }, el("strong", {}, title), ...rest);

function analysisState() {
  const { analysis, series, read } = state;
  if (analysis) {
    const limits = analysis.limitations.map((text) => el("p", {}, text));
    const none = !findings().length && el("p", { className: "muted" }, "The model has put nothing up for review. Lower the threshold, below, to see less likely findings.");
    return [limits.length > 0 && notice("warn", "Analysed in part", ...limits), none];
  }
  if (read.findings_withheld && series.status === "analysed") {
    return [notice("info", "Your own pass", el("p", {}, "Findings are withheld. Mark what you see, and then press S."))];
  }
  const [title, tone] = series.status === "analysed" ? ["Not part of this read", ""] : STATUS[series.status];
  const waiting = "Not analysed yet. The findings will appear here; you can mark meanwhile.";
  const reason = series.status_reason ?? (read.signed_at ? "The read was signed without this series' findings." : waiting);
  const retry = el("button", { onclick: attempt(() => call("POST", `/series/${series.id}/retry`)) }, "Try again");
  return [notice(tone, title, el("p", {}, reason), series.status === "failed" && retry)];
}
