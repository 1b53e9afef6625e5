/** The report page: the reader's answers beside the report that they make. */

import { attempt, clearProblem, poll } from "../shared/alerts.js";
import { API, call, Problem } from "../shared/api.js";
import { answerTo, byId, el, fill, whenChanged } from "../shared/dom.js";
import { withoutGuideline } from "../shared/wording.js";
import { drawPaper } from "./paper.js";
import { drawWorksheet, isBeingTypedIn } from "./worksheet.js";

const path = `/reads/${byId("report").dataset.read}`;
const REFUSALS = [404, 409, 422];

/** @type {Drafted} */
let shown;
/** Requests go one after another, so that an older answer never overtakes a newer one. @type {Promise<unknown>} */
let lastRequest = Promise.resolve();

/** What the server has yet to answer for, oldest first. @type {(() => Promise<Drafted>)[]} */
const unsaved = [];
let isRetrying = false;

/** A change that is refused is dropped. One that meets a failing network, session or server is kept. */
async function saveOrRead() {
  if (!unsaved.length) return call("GET", `${path}/report`);
  let drafted;
  try {
    for (; unsaved.length; unsaved.shift()) drafted = await unsaved[0]();
  } catch (error) {
    isRetrying = !(error instanceof Problem && REFUSALS.includes(error.status));
    if (!isRetrying) unsaved.shift();
    fill(byId("saved"), "Not saved.");
    throw error;
  }
  if (isRetrying) clearProblem();
  isRetrying = false;
  fill(byId("saved"), "Saved.");
  return drafted;
}

function refresh() {
  const made = lastRequest.then(saveOrRead).then((drafted) => {
    shown = drafted;
    if (!isBeingTypedIn() && !unsaved.length) draw(drafted);
  });
  lastRequest = made.catch(() => {});
  return made;
}

/** @param {() => Promise<Drafted>} request */
function saving(request) {
  unsaved.push(request);
  fill(byId("saved"), "Saving…");
  attempt(refresh)();
}

/** @type {import("./worksheet.js").Saving} */
const save = {
  answers: (answers) => saving(() => call("PATCH", `${path}/report`, answers)),
  description: (key, said) => saving(() => call("PATCH", path, { descriptions: { [key]: said } }).then(() => call("GET", `${path}/report`))),
};

const draw = whenChanged((/** @type {Drafted} */ drafted) => {
  const isSigned = drafted.report.signed_at !== null;
  fill(byId("flags"), ...drafted.flags.map((flag) => el("p", { className: "notice" }, flag)));
  byId("worksheet").hidden = byId("sign").hidden = isSigned;
  byId("next").hidden = byId("frozen").hidden = !isSigned;
  if (!isSigned) drawWorksheet(drafted, save);
  drawPaper(drafted, `${API}${path}/report`);
});

byId("copy").onclick = attempt(async () => {
  await refresh();
  const answer = await fetch(`${API}${path}/report.txt`);
  // Only HTTPS and localhost have a clipboard; elsewhere the text opens, to be copied by hand.
  if (!answer.ok || !navigator.clipboard) return location.assign(answer.url);
  await navigator.clipboard.writeText(await answer.text());
  fill(byId("saved"), "Copied.");
});

for (const link of ["json", "pdf"].map(byId)) {
  link.onclick = attempt(async () => {
    await refresh();
    el("a", { href: link.href, download: link.download }).click();
  });
}

byId("sign").onclick = attempt(async () => {
  await refresh();
  const { report, wording, questions, digest, unreviewed } = shown;
  if (questions.length && report.guideline && report.guideline !== "none") {
    fill(byId("saved"), "Answer the open questions first.");
    return byId("worksheet").querySelector("fieldset.asked, .asked :is(input, a), button.asked")?.focus();
  }
  const doubts = [withoutGuideline(report), unreviewed > 0 && `Findings that you have not reviewed, and that count for nothing: ${unreviewed}.`, ...questions.map(({ text }) => `Not answered: ${text}`)];
  fill(
    byId("sign-summary"),
    el("strong", {}, wording.patient),
    ...wording.after.Impression.map((line) => el("p", {}, line)),
    ...doubts.map((doubt) => doubt && el("p", { className: "notice" }, doubt)),
  );
  byId("more-nodules").checked = !shown.complete;
  if (!(await answerTo(byId("sign-dialog")))) return;
  await call("POST", `${path}/signature`, { digest, complete: !byId("more-nodules").checked }).finally(refresh);
  fill(byId("saved"));
});

// Leaving the page reports no change by itself.
addEventListener("beforeunload", (event) => (isBeingTypedIn() || unsaved.length > 0) && event.preventDefault());
poll(async () => shown?.report.signed_at || refresh(), 3000);
