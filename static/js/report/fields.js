/** What can be asked, and the field that asks it. */

import { byId, el } from "../shared/dom.js";

/** @typedef {[string | boolean, string][]} Options */

/** @type {Options} */
const YES_OR_NO = [[true, "yes"], [false, "no"]];

const WIDE = ["guideline", "hindrance", "other_finding", "text"];

/** By name: the label, and the options or the kind of text. @type {Record<string, [string, Options | "number" | "text" | "textarea"]>} */
const FIELDS = {
  guideline: ["Guideline", [["lung_rads", "Lung-RADS v2022: screening"], ["fleischner", "Fleischner 2017: incidental"], ["none", "None"]]],
  hindrance: ["Incomplete (category 0)", [["none", "no, it is complete"], ["prior_awaited", "a prior is being located"], ["not_evaluable", "lungs not fully evaluable"], ["infection", "likely infection"]]],
  age_years: ["Age", "number"],
  female: ["Sex", [[true, "female"], [false, "male"]]],
  family_history: ["Lung cancer in the family", YES_OR_NO],
  emphysema: ["Emphysema", YES_OR_NO],
  high_risk: ["High risk", YES_OR_NO],
  cancer_or_immunosuppression: ["Cancer or immunosuppression", YES_OR_NO],
  other_finding: ["Significant other finding (S)", "text"],
  text: ["Free text", "textarea"],
  type: ["Type", [["solid", "solid"], ["part_solid", "part-solid"], ["non_solid", "non-solid"]]],
  form: ["Special form", JSON.parse(byId("report").dataset.forms)],
  lobe: ["Lobe", [["right_upper", "RUL"], ["right_middle", "RML"], ["right_lower", "RLL"], ["left_upper", "LUL"], ["lingula", "lingula"], ["left_lower", "LLL"]]],
  spiculated: ["Spiculated", YES_OR_NO],
  solid_mm: ["Solid part, mm", "number"],
  added_signs: ["Added signs (4X)", YES_OR_NO],
  slow_growth: ["Slow growth", YES_OR_NO],
  cyst_change: ["Change in the cyst", [["none", "none"], ["cystic_part", "cystic part growing"], ["wall_or_opacity", "wall, locules or opacity growing"]]],
  assigned: ["Category", ["2", "3", "4A", "4B", "4X"].map((category) => [category, category])],
};

/**
 * A question that is open takes the label's place, and its options become buttons.
 * @param {string} name @param {string} id @param {unknown} value @param {Question | undefined} question @param {(value: unknown) => void} onChange
 */
export function field(name, id, value, question, onChange) {
  const [label, kind] = FIELDS[name];
  if (question && Array.isArray(kind)) return asking(question, kind, id, onChange);
  const control = Array.isArray(kind) ? choice(kind, value, onChange) : entry(kind, value, onChange);
  const wrapper = document.createElement("label");
  wrapper.className = question ? "asked" : WIDE.includes(name) ? "wide" : "";
  control.id = id;
  wrapper.append(question?.text ?? label, control);
  return wrapper;
}

/** @param {Question} question @param {Options} options @param {string} id @param {(value: unknown) => void} onChange */
function asking({ text }, options, id, onChange) {
  const buttons = options.map(([value, label]) => el("button", { name: id, onclick: () => onChange(value) }, label));
  return el("fieldset", { className: "asked plain", tabIndex: -1 }, el("legend", {}, text), el("div", { className: "row" }, ...buttons));
}

/** @param {Options} options @param {unknown} value @param {(value: unknown) => void} onChange @returns {HTMLElement} */
function choice(options, value, onChange) {
  const select = document.createElement("select");
  select.append(new Option("–"), ...options.map(([each, text]) => new Option(text, text, false, each === value)));
  select.onchange = () => onChange(options[select.selectedIndex - 1]?.[0] ?? null);
  return select;
}

/** @param {string} type @param {unknown} value @param {(value: unknown) => void} onChange @returns {HTMLElement} */
function entry(type, value, onChange) {
  const input = type === "textarea" ? Object.assign(document.createElement("textarea"), { rows: 4 }) : Object.assign(document.createElement("input"), { type, step: "any" });
  input.defaultValue = `${value ?? ""}`;
  input.onchange = () => {
    input.defaultValue = input.value;
    onChange(input.value.trim() ? (type === "number" ? Number(input.value) : input.value) : null);
  };
  return input;
}
