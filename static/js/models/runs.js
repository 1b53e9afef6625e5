/** The runs in hand, and how the last one failed. */

import { byId, el, fill } from "../shared/dom.js";

/** @param {Run} run */
const isGoing = ({ status }) => status === "queued" || status === "running";

/** Updates cards in place, so that no button is swapped in the middle of a click. @param {Run[]} runs @param {(run: Run) => () => void} cancel */
export function drawRuns(runs, cancel) {
  const shown = runs.filter((run, position) => isGoing(run) || (position === 0 && run.status !== "succeeded"));
  for (const card of [...byId("runs").children]) if (!shown.some(({ id }) => card.id === `run-${id}`)) card.remove();
  for (const run of shown) {
    const card = byId(`run-${run.id}`) ?? byId("runs").appendChild(emptyCard(run, cancel(run)));
    fill(card.querySelector("p"), run.message);
    card.querySelector("p").className = run.status === "failed" ? "notice bad" : "";
    Object.assign(card.querySelector("progress"), { value: run.progress, hidden: !isGoing(run) });
    card.querySelector("button").hidden = !isGoing(run);
  }
  byId("train").disabled = runs.some(isGoing);
}

/** @param {Run} run @param {() => void} onclick */
function emptyCard({ id }, onclick) {
  const title = el("div", { className: "row" }, el("h2", { className: "spacer" }, `Run ${id}`), el("button", { onclick }, "Cancel"));
  return el("div", { id: `run-${id}`, className: "card" }, title, el("p"), el("progress", { ariaLabel: "Training" }));
}
