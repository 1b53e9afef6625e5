/** Workers, jobs and storage, for admins. */

import { attempt, poll } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, fillRows, row, tag, whenChanged } from "../shared/dom.js";
import { counted } from "../shared/wording.js";

/** @type {Record<string, string>} */
const JOBS = {
  analyse: "Analyse a series",
  compare_exams: "Look for priors",
  consider_exchange: "Apply the PACS rules",
  consider_retraining: "Apply the retraining policy",
  erase: "Remove deleted files",
  explain: "Explain a finding",
  fetch: "Fetch from a PACS",
  import_arrived: "Import what was received",
  erase_again: "Look for files left by a deletion",
  import_held: "Apply a ruling",
  register: "Align with a prior",
  rescore: "Score with a new model",
  send: "Send results",
  train: "Train or compare",
};

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(4, Math.max(2, Math.floor(Math.log10(bytes || 1) / 3)));
  return `${(bytes / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 })} ${["MB", "GB", "TB"][power - 2]}`;
}

/** @param {number} seconds */
const wait = (seconds) => (seconds < 120 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);

const drawFailures = whenChanged((/** @type {SystemStatus["failures"]} */ failures) => {
  const retry = (/** @type {number} */ id) => el("button", { onclick: attempt(() => call("POST", `/series/${id}/retry`).then(refresh)) }, "Try again");
  const rows = failures.map(({ id, study_id, status_reason }) => row([el("a", { href: `/studies/${study_id}` }, `Study ${study_id}`), status_reason], [retry(id)]));
  fillRows(byId("failures"), rows, "");
  byId("failed").hidden = !rows.length;
});

async function refresh() {
  /** @type {SystemStatus} */
  const { workers, queues, failures, spare_bytes, store_answers } = await call("GET", "/system");
  fill(
    byId("health"),
    workers ? tag(`${counted(workers, "worker")} running`, "good") : tag("No worker is running", "bad"),
    store_answers ? tag("The store answers", "good") : tag("The store does not answer", "bad"),
    spare_bytes > 0 ? tag(`Room for ${size(spare_bytes)} on this server`, "good") : tag("Too little disk space: imports are refused", "bad"),
  );
  const rows = queues.map(({ job, running, waiting, postponed, longest_wait_s }) =>
    row([JOBS[job] ?? job, `${running}`, `${waiting}`, `${postponed}`, waiting ? wait(longest_wait_s) : "–"], []),
  );
  fillRows(byId("queues"), rows, rows.length ? "" : "There is nothing to do.");
  drawFailures(failures);
}

async function showStorage() {
  /** @type {StorageStatus} */
  const { database, database_bytes, store, store_bytes, studies, studies_with_images, keep_pixels_days, min_free_gb } = await call("GET", "/storage");
  const facts = [
    ["Studies", `${studies.toLocaleString("en")}, of which ${studies_with_images.toLocaleString("en")} with images`],
    ["Database", `${size(database_bytes)} in ${database}`],
    ["Images and features", `About ${size(store_bytes)} in ${store}`],
    ["Images are kept", keep_pixels_days ? `For ${counted(keep_pixels_days, "day")} after a patient's last study or read` : "For good"],
    ["Imports leave free", `${min_free_gb} GB`],
  ];
  fill(byId("storage"), ...facts.map(([name, fact]) => el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, fact))));
}

poll(refresh, 2000);
attempt(showStorage)();
