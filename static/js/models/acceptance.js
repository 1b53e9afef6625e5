/** How often readers accept findings, month by month at each scanner. */

import { el, table } from "../shared/dom.js";
import { percent } from "../shared/wording.js";
import { chart, SHARES } from "./chart.js";

const MONTH = new Intl.DateTimeFormat("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });
const MOST_TICKS = 5;

/** @param {Acceptance[]} months In order of time. */
export function acceptance(months) {
  if (!months.length) return [el("p", { className: "muted" }, "This fills in as readers review findings and sign their reads.")];
  const scanners = [...new Set(months.map(({ scanner }) => scanner))];
  const lines = scanners.map((name) => ({ name, points: months.filter(({ scanner }) => scanner === name).map((each) => [ordinal(each), share(each)]) }));
  const [first, last] = [ordinal(months[0]), ordinal(months[months.length - 1])];
  const step = Math.ceil((last - first) / (MOST_TICKS - 1)) || 1;
  const ticks = Array.from({ length: Math.ceil((last - first) / step) + 1 }, (_, tick) => labelled(first + tick * step));
  const rows = months.toReversed().map((each) => [labelled(ordinal(each))[1], each.scanner, each.accepted, each.rejected, each.not_reported, percent(share(each))]);
  const counts = table(["Month", "Scanner", "Accepted", "Rejected", "Minor", "Share accepted"], rows);
  if (first === last) return [counts];
  return [
    chart("Findings accepted, of those reviewed", { title: "Month of signing", ticks }, { title: "Accepted", ticks: SHARES }, lines),
    el("details", {}, el("summary", {}, "Counts"), counts),
  ];
}

/** @param {Acceptance} each */
const share = ({ accepted, rejected, not_reported }) => accepted / (accepted + rejected + not_reported);

/** Months since the year 0. @param {Acceptance} each */
const ordinal = ({ month }) => 12 * Number(month.slice(0, 4)) + Number(month.slice(5)) - 1;

/** @param {number} month @returns {[number, string]} */
const labelled = (month) => [month, MONTH.format(Date.UTC(Math.floor(month / 12), month % 12))];
