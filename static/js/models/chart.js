/** A small line chart. Its numbers also stand in a table or in the REST API. */

import { el } from "../shared/dom.js";

/** @typedef {{title: string, ticks: [number, string][]}} Axis It runs from its first tick to its last. */
/** @typedef {{name: string, points: number[][]}} Line */

/** @type {Axis["ticks"]} */
export const SHARES = [0, 0.25, 0.5, 0.75, 1].map((share) => [share, `${100 * share}%`]);

const [WIDTH, HEIGHT] = [460, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 28, 12, HEIGHT - 42];
const INKS = 6;
const MOST_DOTS = 24;

/** @param {string} title @param {Axis} across @param {Axis} up @param {Line[]} lines */
export function chart(title, across, up, lines) {
  const [x, y] = [scale(across, LEFT, RIGHT), scale(up, BOTTOM, TOP)];
  const drawn = lines.map(({ points }, number) => {
    const dots = points.length > MOST_DOTS ? [] : points.map(([a, b]) => svg("circle", { cx: x(a), cy: y(b), r: 3 }));
    return svg("g", { class: `ink-${number % INKS}` }, svg("polyline", { points: points.map(([a, b]) => [x(a), y(b)]).join(" ") }), ...dots);
  });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ...up.ticks.map(([at]) => svg("line", { x1: LEFT, x2: RIGHT, y1: y(at), y2: y(at) })),
    ...up.ticks.map(([at, label]) => svg("text", { x: LEFT - 6, y: y(at) + 4, "text-anchor": "end" }, label)),
    ...across.ticks.map(([at, label]) => svg("text", { x: x(at), y: BOTTOM + 17, "text-anchor": "middle" }, label)),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, across.title),
    svg("text", { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle" }, up.title),
    ...drawn,
  );
  const legend = lines.map(({ name }, number) => el("li", { className: `ink-${number % INKS}` }, name));
  return el("figure", { className: "chart" }, el("figcaption", {}, title), picture, el("ul", {}, ...legend));
}

/** @param {Axis} axis @param {number} start @param {number} end @returns {(value: number) => number} */
function scale({ ticks }, start, end) {
  const [[first], [last]] = [ticks[0], ticks[ticks.length - 1]];
  return (value) => start + (end - start) * (last > first ? (value - first) / (last - first) : 0.5);
}

/** @param {string} name @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}
