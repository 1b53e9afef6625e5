/** A model against the one that was active, on held-out patients. */

import { el, table } from "../shared/dom.js";
import { counted, moment, percent } from "../shared/wording.js";
import { chart, SHARES } from "./chart.js";

/** @type {Record<Verdict, [string, string]>} */
const VERDICTS = {
  better: ["Better than", "good"],
  no_worse: ["No worse than", "good"],
  worse: ["Worse than", "bad"],
  too_little_evidence: ["Too little evidence to compare with", "warn"],
};

/** @type {import("./chart.js").Axis} */
const RATES = { title: "False findings a scan", ticks: ["⅛", "¼", "½", "1", "2", "4", "8"].map((label, step) => [step - 3, label]) };

/** @param {number} modelId @param {ModelComparison} comparison */
export function compared(modelId, { verdict, reason, active_id, candidate, active, differences, synthetic, created_at }) {
  const [words, tone] = VERDICTS[verdict];
  const said = el("p", { className: `notice ${tone}` }, el("strong", {}, `${words} model ${active_id}. `), reason);
  if (!candidate || !active) return [said];

  const [both, names] = [[candidate, active], [`Model ${modelId}`, `Model ${active_id}`]];
  const rows = [
    ["Nodules found", ...both.map((each) => `${each.nodules_found} of ${each.nodules}`), interval(differences?.sensitivity, 100, " in 100")],
    ["False findings a scan", ...both.map((each) => each.false_findings_per_scan?.toFixed(1) ?? "Unknown"), interval(differences?.false_findings_per_scan)],
    ["All findings a scan", ...both.map((each) => each.findings_per_scan.toFixed(1)), ""],
    ["Mean of the FROC curve (CPM)", ...both.map(({ cpm }) => percent(cpm)), interval(differences?.cpm, 100, " in 100")],
  ];
  const figures = table(["Measure", ...names, ...(differences ? ["Difference (95% interval)"] : [])], differences ? rows : rows.map((row) => row.slice(0, -1)));
  const lines = both.map(({ froc }, which) => ({ name: names[which], points: froc.map(([rate, found]) => [Math.log2(rate), found]) }));
  const curves = candidate.froc.length > 0 && chart("FROC", RATES, { title: "Nodules found", ticks: SHARES }, lines);
  const patients = counted(candidate.patients, synthetic ? "held-out synthetic patient" : "held-out patient");
  return [said, el("div", { className: "beside" }, el("div", {}, el("h3", {}, `On ${patients}, ${moment(created_at)}`), figures), curves)];
}

/** @param {Difference | undefined} difference */
function interval(difference, factor = 1, unit = "") {
  /** @param {number} value */
  const signed = (value) => (factor * value).toLocaleString("en", { signDisplay: "exceptZero", maximumFractionDigits: 1 }).replace("-", "−");
  return difference ? `${signed(difference.value)}${unit} (${signed(difference.low)} to ${signed(difference.high)})` : "";
}
