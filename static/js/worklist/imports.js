/** Running an import: a card that shows its progress, and then what was loaded and what was not. */

import { API, Problem, csrfToken } from "../shared/api.js";
import { byId, el, fill } from "../shared/dom.js";
import { counted } from "../shared/wording.js";

/** @typedef {(stage: string, done: number, total: number) => void} Progress */

const MOST_LISTED = 200;

/** @param {import("./dropping.js").Picked[]} files */
export function importFiles(files) {
  const form = new FormData();
  for (const { file, path } of files) form.append("files", file, path);
  return run(`/studies?deidentify=${byId("deidentify").checked}`, form);
}

export function loadDemo() {
  return run("/demo", null);
}

/** @param {string} path @param {FormData | null} body */
async function run(path, body) {
  const [label, bar] = [el("p", {}, "Starting"), el("progress", { ariaLabel: "Import" })];
  const card = el("div", { className: "card" }, label, bar);
  const warnOfLeaving = (/** @type {Event} */ event) => event.preventDefault();
  byId("imports").prepend(card);
  if (body) addEventListener("beforeunload", warnOfLeaving);
  try {
    const result = await send(path, body, (stage, value, max) => {
      fill(label, stage);
      Object.assign(bar, { value, max });
    });
    const studies = counted(result.items.length, "study", "studies");
    const summary = result.new_series ? `Imported ${result.new_series} series in ${studies}.` : "All of this was already stored.";
    showOutcome(card, summary, result.skipped);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showOutcome(card, error.skipped.length ? "Nothing could be imported." : error.message, error.skipped);
  } finally {
    removeEventListener("beforeunload", warnOfLeaving);
  }
}

/** @param {HTMLElement} card @param {string} summary @param {Skipped[]} skipped */
function showOutcome(card, summary, skipped) {
  const dismiss = el("button", { className: "quiet", onclick: () => card.remove() }, "Dismiss");
  const reasons = skipped.slice(0, MOST_LISTED).map(({ what, reason }) => el("li", {}, el("strong", {}, what), `: ${reason}`));
  if (skipped.length > MOST_LISTED) reasons.push(el("li", {}, `and ${skipped.length - MOST_LISTED} more`));
  fill(
    card,
    el("div", { className: "row" }, el("strong", { className: "spacer" }, summary), dismiss),
    reasons.length > 0 && el("div", { className: "notice" }, el("p", {}, "Skipped:"), el("ul", {}, ...reasons)),
  );
}

/**
 * With XMLHttpRequest, because fetch does not tell how much has been uploaded.
 * @param {string} path @param {FormData | null} body @param {Progress} progress
 * @returns {Promise<ImportResult>}
 */
function send(path, body, progress) {
  const request = new XMLHttpRequest();
  const lastLine = () => {
    const isStream = request.getResponseHeader("Content-Type") === "application/x-ndjson";
    return JSON.parse((isStream && request.responseText.split("\n").at(-2)) || "{}");
  };
  request.open("POST", API + path);
  request.setRequestHeader("Accept", "application/x-ndjson");
  request.setRequestHeader("X-CSRF-Token", csrfToken());
  request.upload.onprogress = ({ loaded, total }) =>
    progress(`Uploading: ${Math.round(loaded / 1e6)} of ${Math.round(total / 1e6)} MB`, loaded, total);
  request.onprogress = () => {
    const { stage, done, total } = lastLine();
    if (stage) progress(stage, done, total);
  };
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      const refused = request.getResponseHeader("Content-Type") === "application/problem+json";
      const { result, problem } = refused ? { result: null, problem: JSON.parse(request.responseText) } : lastLine();
      const cutOff = { status: request.status, detail: "The import was cut off. Send the files again: nothing is stored twice." };
      if (result) resolve(result);
      else reject(new Problem(problem ?? cutOff));
    };
    request.send(body);
  });
}
