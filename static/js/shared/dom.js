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

/** @param {Child[]} cells @param {Child[]} actions */
export function row(cells, actions) {
  return el("tr", {}, ...cells.map((cell) => el("td", {}, cell)), el("td", { className: "actions" }, ...actions));
}

/** With a last line of `note`, if there is one. @param {Element} body @param {HTMLElement[]} rows @param {string} note */
export function fillRows(body, rows, note) {
  refill(body, ...rows, note && el("tr", {}, el("td", { colSpan: 9, className: "muted" }, note)));
}

/** @param {Child} main @param {Child} detail */
export function withDetail(main, detail) {
  return el("div", {}, main, detail && el("small", { className: "detail" }, detail));
}

/** The value of the button that closes it. @param {HTMLDialogElement} dialog @param {HTMLElement} [focused] @returns {Promise<string>} */
export function answerTo(dialog, focused) {
  dialog.returnValue = "";
  dialog.showModal();
  focused?.focus();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue)));
}

/** @param {boolean} checked */
export function checkbox(checked) {
  const box = document.createElement("input");
  box.type = "checkbox";
  box.checked = checked;
  return box;
}
