/** Opens the series in the reader's read, starts the controls, and follows the analysis. */

import { attempt, poll } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { startKeys } from "./controls/keys.js";
import { startPointer } from "./controls/pointer.js";
import { startToolbar } from "./controls/toolbar.js";
import { startSaliency } from "./image/saliency.js";
import { startChoosing } from "./prior/choosing.js";
import { startCourse } from "./prior/course.js";
import { startPriorPane } from "./prior/pane.js";
import { startBanner } from "./read/banner.js";
import { startDetails } from "./read/details.js";
import { startExporting } from "./read/exporting.js";
import { startFindingList } from "./read/finding-list.js";
import { startHeldBack } from "./read/held-back.js";
import { startMarkList } from "./read/mark-list.js";
import { reopen, startSaving } from "./read/saving.js";
import { startScores } from "./read/scores.js";
import { startSigning } from "./read/signing.js";
import { startTeam } from "./read/team.js";
import { state, update } from "./store.js";

export async function startReading() {
  startBanner();
  await startSaving();
  const parts = [startToolbar, startMarkList, startFindingList, startDetails, startScores, startSaliency, startPointer, startKeys, startSigning, startTeam, startHeldBack, startExporting, startChoosing, startPriorPane, startCourse];
  for (const start of parts) start();
  // What was done in another window shows on coming back to this one.
  addEventListener("focus", () => state.saveState === "saved" && attempt(reopen)());
  poll(followAnalysis, () => (["queued", "analysing"].includes(state.series.status) ? 1500 : 6000));
}

async function followAnalysis() {
  /** @type {Study} */
  const study = await call("GET", `/studies/${state.study.id}`);
  const series = study.series.find(({ id }) => id === state.series.id);
  if (!series) return update({ outdated: true });
  if (series.status === "analysed" && !state.analysis && !state.read.signed_at && !state.read.findings_withheld) await reopen();
  if (JSON.stringify(study) !== JSON.stringify(state.study)) update({ study, series });
}
