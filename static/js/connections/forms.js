/** Moving settings between a form and the API. A field is named as its setting is. */

/** @param {HTMLFormElement} form @returns {HTMLInputElement[]} */
const fieldsOf = (form) => [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("input, select, textarea"))];

/** @param {HTMLFormElement} form @param {Record<string, any>} settings */
export function show(form, settings) {
  for (const field of fieldsOf(form)) {
    const value = settings[field.name];
    if (field.type === "checkbox") field.checked = field.value ? value.includes(field.value) : value;
    else field.value = Array.isArray(value) ? value.join(", ") : (value ?? "");
  }
}

/** Of the fields that are not disabled. @param {HTMLFormElement} form */
export function entered(form) {
  /** @type {Record<string, any>} */
  const settings = {};
  for (const field of fieldsOf(form).filter((each) => !each.matches(":disabled"))) {
    const { name, type, value, checked } = field;
    if (type === "checkbox") settings[name] = value ? [...(settings[name] ?? []), ...(checked ? [value] : [])] : checked;
    else if (type === "number") settings[name] = value ? Number(value) : null;
    else settings[name] = name.endsWith("_words") ? value.split(",").flatMap((word) => word.trim() || []) : value.trim();
  }
  return settings;
}
