/** What a learner did in each round or epoch. */

import { el, table } from "../shared/dom.js";
import { counted, percent } from "../shared/wording.js";
import { chart, SHARES } from "./chart.js";

/** @param {Model["training"]} training */
export function history({ history: steps, rounds: rates = [] }) {
  const [rounds, epochs] = [steps.filter((step) => "updates" in step), steps.filter((step) => "merit" in step)];
  const summary = el("summary", {}, `History: ${counted(steps.length, rounds.length ? "round" : "epoch")}`);
  return steps.length > 0 && el("details", {}, summary, rates.length > 1 && byRound(rates), rounds.length ? ofRounds(rounds) : ofEpochs(epochs));
}

/** @param {Rates[]} rates */
function byRound(rates) {
  /** @param {string} name @param {keyof Rates} rate @returns {import("./chart.js").Line} */
  const line = (name, rate) => ({ name, points: rates.flatMap((each, round) => (each[rate] === null ? [] : [[round, each[rate]]])) });
  const lines = [line("FN: nodule blocks that are missed", "false_negative_rate"), line("FP: flags that are false", "false_positive_rate")];
  const across = { title: "Round", ticks: rates.map((_, round) => /** @type {[number, string]} */ ([round, round ? `${round}` : "Start"])) };
  return chart("Error rates by round, on held-out patients", across, { title: "Rate", ticks: SHARES }, lines);
}

/** @param {Round[]} rounds */
function ofRounds(rounds) {
  const rows = rounds.flatMap(({ number, updates }) =>
    updates.map(({ error, offered, kept, edited, retrained }, network) => {
      const outcome = !retrained ? "Unchanged: no gain is assured" : `Retrained; editing ${edited ? "allowed" : "refused"}`;
      return [number, network + 1, percent(error), ...(retrained ? [offered, kept] : ["–", "–"]), outcome];
    }),
  );
  return table(["Round", "Network", "Partners' error", "Co-labelled", "Left after editing", "Outcome"], rows);
}

/** @param {Epoch[]} epochs */
function ofEpochs(epochs) {
  const rows = [...new Set(epochs.map(({ member }) => member))].map((network) => {
    const own = epochs.filter(({ member }) => member === network);
    const best = own.reduce((kept, epoch) => (epoch.merit >= kept.merit ? epoch : kept));
    return [network, own.length, best.number, best.merit.toFixed(2)];
  });
  return table(["Network", "Epochs", "Epoch kept", "Recall² over share flagged, held out"], rows);
}
