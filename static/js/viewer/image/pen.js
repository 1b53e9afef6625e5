/** Lines and labels that can be read on any grey. */

export const COLOURS = { mark: "#4ee39a", finding: "#ffc94d", colleague: "#6cb8f0", earlier: "#d9b3ff", dismissed: "#aab4be", gauge: "#f2f5f8" };

/** @typedef {{colour: string, width?: number, dash?: number[]}} Line */

/** Something to draw. @typedef {(context: CanvasRenderingContext2D) => void} Shape */

/** @param {CanvasRenderingContext2D} context @param {Path2D} path @param {Line} line */
export function stroke(context, path, { colour, width = 1.5, dash = [] }) {
  context.setLineDash(dash);
  Object.assign(context, { strokeStyle: "#0008", lineWidth: width + 1.5, lineJoin: "round", lineCap: "round" }).stroke(path);
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke(path);
  context.setLineDash([]);
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {string} colour @param {number} x @param {number} y */
export function write(context, text, colour, x, y, textAlign = "left") {
  Object.assign(context, { font: "600 0.93rem Inter, system-ui, sans-serif", strokeStyle: "#000c", lineWidth: 3, fillStyle: colour, textAlign });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

/** @param {number[]} centre @param {number} radius */
export function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}
