/** The facts that the guideline needs, of the patient and of each nodule. */

import { answerTo, byId, el, fill } from "../shared/dom.js";
import { field } from "./fields.js";

/** @typedef {{answers: (answers: object) => void, description: (key: string, said: object) => void}} Saving */

const ON_THE_MARK = ["type", "lobe", "spiculated"];
const ONLY_WHEN_NEEDED = ["added_signs", "slow_growth", "cyst_change", "assigned"];

/** @param {Drafted} drafted @param {Saving} save */
export function drawWorksheet(drafted, save) {
  const { report, answers, questions } = drafted;
  /** @type {Record<string, unknown>} */
  const values = { ...answers, ...report.facts, guideline: report.guideline };
  /** @param {string[]} names */
  const fields = (names) => {
    const asked = (/** @type {string} */ name) => questions.find((each) => each.name === name && !each.nodule_id);
    return el("div", { className: "fields" }, ...names.map((name) => field(name, name, values[name], asked(name), (value) => save.answers({ [name]: value }))));
  };
  const byGuideline = { lung_rads: ["hindrance", "other_finding"], fleischner: ["high_risk", "cancer_or_immunosuppression"] }[report.guideline ?? ""] ?? [];
  if (report.other_finding && !byGuideline.includes("other_finding")) byGuideline.push("other_finding");

  // The button of an answered question hands the focus to the field that replaces it.
  const focused = document.activeElement?.id || document.activeElement?.getAttribute("name");
  fill(
    byId("worksheet"),
    card("Exam", fields(["guideline", ...byGuideline]), !report.guideline && el("p", { className: "muted" }, "Choose one for a category, a recommendation and a place on the follow-up list.")),
    ...report.nodules.map((nodule) => noduleCard(drafted, nodule, save)),
    report.nodules.length > 0 && card("Patient", fields(["age_years", "female", "family_history", "emphysema"]), el("p", { className: "muted" }, "The Brock risk needs all four, and each nodule's type, lobe and spiculation. It is optional.")),
    card("In your own words", fields(["text"]), overriding(drafted, save)),
  );
  if (focused) byId(focused)?.focus();
}

/** Drawing would then take away what has been typed so far. */
export function isBeingTypedIn() {
  const field = document.activeElement;
  return (field instanceof HTMLTextAreaElement || field instanceof HTMLInputElement) && byId("worksheet").contains(field) && field.value !== field.defaultValue;
}

/** @param {string} title @param {import("../shared/dom.js").Child[]} parts */
const card = (title, ...parts) => el("section", { className: "card", ariaLabel: title }, el("h2", {}, title), ...parts);

/** @param {Drafted} drafted @param {ReportedNodule} nodule @param {Saving} save */
function noduleCard({ report, answers, questions }, nodule, save) {
  const { id, number, mark_key: key, now } = nodule;
  const asked = questions.filter(({ nodule_id }) => nodule_id === id);
  const { study, consensus } = byId("report").dataset;
  const href = `/studies/${study}?${new URLSearchParams({ nodule: id })}${consensus === "true" ? "&consensus" : ""}`;
  const toSee = asked.find(({ name }) => name === "on_prior" || name === "unmatched");
  const look = toSee && el("p", { className: "notice asked" }, `${toSee.text} `, el("a", { href }, "Look and answer"));
  if (!key || !now) return look ? card(`Nodule ${number}`, look) : null;

  const said = answers?.nodules[key] ?? {};
  /** @type {Record<string, unknown>} */
  const values = { ...said, ...nodule, type: now.type, solid_mm: now.solid_mm };
  const needed = ONLY_WHEN_NEEDED.filter((name) => report.guideline === "lung_rads" && ((said[name] ?? null) !== null || asked.some((each) => each.name === name)));
  const names = ["type", "form", "lobe", "spiculated", ...(now.type === "part_solid" ? ["solid_mm"] : []), ...needed];
  const fields = names.map((name) =>
    field(name, `${name}-${key}`, values[name], asked.find((each) => each.name === name), (value) =>
      ON_THE_MARK.includes(name) ? save.description(key, { [name]: value }) : save.answers({ nodules: { [key]: { [name]: value } } }),
    ),
  );
  return card(`Nodule ${number}, ${now.diameter_mm.toFixed(1)} mm`, look, el("div", { className: "fields" }, ...fields));
}

/** @param {Drafted} drafted @param {Saving} save */
function overriding({ report, answers, questions }, save) {
  const [form, asked] = [byId("override"), questions.find(({ name }) => name === "override")];
  const edit = async () => {
    for (const name of ["category", "months", "recommendation", "reason"]) form[name].value = answers?.override?.[name] ?? "";
    byId("own-category").hidden = report.guideline !== "lung_rads";
    form.recommendation.required = report.guideline !== "lung_rads";
    if (!(await answerTo(byId("override-dialog")))) return;
    const category = (report.guideline === "lung_rads" && form.category.value) || null;
    const months = form.months.value ? Number(form.months.value) : null;
    save.answers({ override: { category, months, recommendation: form.recommendation.value.trim() || null, reason: form.reason.value } });
  };
  const withdraw = answers?.override && el("button", { onclick: () => save.answers({ override: null }) }, "Back to the guideline");
  return el("div", { className: "row" }, asked && el("p", { className: "notice" }, asked.text), el("button", { onclick: edit, className: asked ? "asked" : "" }, "Override the assessment…"), withdraw);
}
