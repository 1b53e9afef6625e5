/** Building elements. Strings become text nodes, so data can never become markup. */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} name
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function el(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** Like `fill`, but the keyboard's focus stays on the button at the same place. @param {Element} parent @param {Child[]} children */
export function refill(parent, ...children) {
  const place = [...parent.querySelectorAll("button")].findIndex((button) => button === document.activeElement);
  fill(parent, ...children);
  parent.querySelectorAll("button")[place]?.focus();
}

/** @param {string} id @returns {any} */
export function byId(id) {
  return document.getElementById(id);
}

/** @param {string} selector @returns {HTMLButtonElement[]} */
export function buttons(selector) {
  return [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(selector))];
}

/** @param {string} text @param {string} [tone] */
export function tag(text, tone = "") {
  return el("span", { className: `tag ${tone}` }, text);
}

/**
 * Wraps a drawing function so that it runs only for new data, and polling leaves focus and selection alone.
 * @template Data
 * @param {(data: Data) => void} draw
 * @returns {(data: Data) => void}
 */
export function whenChanged(draw) {
  let drawn = "";
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== drawn) draw(data);
    drawn = text;
  };
}

/** @param {string[]} columns @param {(string | number)[][]} rows */
export function table(columns, rows) {
  const heading = el("tr", {}, ...columns.map((name) => el("th", { scope: "col" }, name)));
  const lines = rows.map((cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell.toLocaleString("en")))));
  return el("table", {}, el("thead", {}, heading), el("tbody", {}, ...lines));
}

/** @param {boolean} checked */
export function checkbox(checked) {
  const box = document.createElement("input");
  box.type = "checkbox";
  box.checked = checked;
  return box;
}
