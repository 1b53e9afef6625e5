/** Names, dates, counts and states, worded alike on every page. */

import { tag } from "./dom.js";

const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** "Wang^XiaoDong=王^小東" as "Wang, XiaoDong (王, 小東)"; the id where there is no name. @param {Person} patient */
export function patientName({ name, patient_id }) {
  const spellings = name.split("=").map((spelling) => {
    const [family, ...rest] = spelling.split("^");
    return [family, rest.join(" ").trim()].filter(Boolean).join(", ");
  });
  const [first, ...others] = spellings.filter(Boolean);
  return others.length ? `${first} (${others.join("; ")})` : first || patient_id || "Unnamed patient";
}

/** @param {Person} patient */
export function patientFacts({ patient_id, birth_date, sex }) {
  const born = birth_date && `born ${dayOf(birth_date)}`;
  return dotted(patient_id ? `ID ${patient_id}` : "No ID", born, sex);
}

/** @param {{acquired_at: string | null}} study */
export function examDate({ acquired_at }) {
  if (!acquired_at) return "No date";
  return (acquired_at.endsWith("T00:00:00") ? DAY : MOMENT).format(new Date(acquired_at));
}

/** @param {string} iso A date without a time. */
export function dayOf(iso) {
  return DAY.format(new Date(`${iso}T00:00`));
}

/** @param {string} iso */
export function moment(iso) {
  return MOMENT.format(new Date(iso));
}

/** @param {Series} series */
export function seriesSize({ shape, spacing_mm, thickness_mm }) {
  return `${shape[0]} × ${Number((thickness_mm ?? spacing_mm[0]).toFixed(2))} mm`;
}

/** @param {Series} series */
export function seriesName(series) {
  return dotted(series.number === null ? "Unnumbered series" : `Series ${series.number}`, seriesSize(series), series.description);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** @param {number | null} share */
export function percent(share) {
  return share === null ? "–" : `${(100 * share).toFixed(1)}%`;
}

/** @param {(string | null | undefined | false)[]} parts */
export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @type {Record<Status, [string, string]>} */
export const STATUS = {
  queued: ["Queued", ""],
  analysing: ["Analysing…", "info"],
  analysed: ["Analysed", "good"],
  not_analysed: ["Not analysed", "warn"],
  failed: ["Analysis failed", "bad"],
};

/** @type {Record<string, string>} */
export const LEARNERS = {
  "pl-tri-training": "PL-Tri-training",
  "ac-tri-training": "AC-Tri-training",
  "tri-training": "Tri-training",
  single: "Single network",
  "hd-pan": "HD-PAN",
  pan: "PAN",
  upu: "uPU",
  nnpu: "nnPU",
  "dist-pu": "Dist-PU",
};

/** How a fetch or a delivery stands. @param {Errand} errand @param {string} done */
export function errandTag({ state, fault }, done) {
  if (state === "waiting") return fault ? tag("Trying again", "warn") : tag("Under way…", "info");
  return state === "done" ? tag(done, "good") : state === "failed" ? tag("Failed", "bad") : tag("Cancelled");
}

/** For one who is about to sign nodules that nothing will follow up. @param {Drafted["report"]} report */
export function withoutGuideline({ guideline, assessment, nodules }) {
  const isOverlooked = !guideline && !assessment && nodules.length > 0;
  return isOverlooked && "No guideline is chosen in the report, so it recommends nothing and the patient will not be on the follow-up list.";
}

export function syntheticTag() {
  return tag("Synthetic", "info");
}
