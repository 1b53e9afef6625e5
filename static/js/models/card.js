/** One model: what it learnt from, and how it did on held-out patients. */

import { el, tag } from "../shared/dom.js";
import { LEARNERS, counted, dotted, moment, syntheticTag } from "../shared/wording.js";
import { compared } from "./comparison.js";
import { history } from "./history.js";

/** @param {Model} model @param {import("../shared/dom.js").Child[]} actions */
export function modelCard(model, actions) {
  const { training } = model;
  const blocks = [
    counted(training.positive_blocks, "nodule block"),
    counted(training.negative_blocks, "normal block"),
    counted(training.unlabelled_blocks, "unlabelled block"),
  ];
  const threshold = training.threshold_patients
    ? `set by cross-validation over ${counted(training.threshold_patients, "training patient")}`
    : "not tuned, which takes two training patients with enough marks";
  const settings = [LEARNERS[model.learner], training.fine_tune && "fine-tuned", `${model.profile} profile`, `seed ${training.seed}`];
  return el(
    "article",
    { className: "card", id: `model-${model.id}` },
    el(
      "div",
      { className: "row" },
      el("h2", {}, `Model ${model.id}`),
      model.active && tag("Active", "good"),
      model.starter && tag("Starter"),
      training.imported && tag("Imported"),
      model.synthetic && syntheticTag(),
      el("span", { className: "spacer" }),
      ...actions,
    ),
    el("p", { className: "muted" }, dotted(moment(model.created_at), ...settings, `Lungmark ${training.version}`)),
    ...(model.comparison ? compared(model.id, model.comparison) : [!model.active && el("p", {}, "It has not been compared with the active model.")]),
    !model.active && model.comparison?.verdict === "too_little_evidence" && el("p", {}, "Once more reads are signed, it can be compared again."),
    el("p", {}, `Trained on ${source(model)}: ${blocks.join(", ")}. Review threshold ${model.threshold.toFixed(2)}, ${threshold}.`),
    training.share === 0 && el("p", {}, "The marks did not bear out a new head, so it keeps the starter's."),
    training.learner_reason && el("p", {}, `Why ${LEARNERS[model.learner]}: ${training.learner_reason}`),
    history(training),
  );
}

/** @param {Model} model */
function source({ training: { series_ids, starter_id, imported } }) {
  if (!series_ids) return imported ? "another site's studies" : "public CT";
  return `${series_ids.length} of this site's series${starter_id ? `, building on model ${starter_id}` : ""}`;
}
