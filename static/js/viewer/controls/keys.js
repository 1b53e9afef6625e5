/** The keyboard. One table both binds the keys and lists them. */

import { byId, el, fill } from "../../shared/dom.js";
import { PLANE_NAMES, clamp, pointOf } from "../image/planes.js";
import { toggleSaliency } from "../image/saliency.js";
import { SLABS, SLAB_MM, fit, goToSlice, moveCrosshair, setSlab, setWindow, toggleLayout, turnSlices, zoomBy } from "../image/view.js";
import { LUNG, PRESETS } from "../image/windowing.js";
import { togglePrior } from "../prior/choosing.js";
import { linkTo } from "../place.js";
import { deleteMark, resizeSelected, stepMark } from "../read/marking.js";
import { REASONS, judge, stepFinding } from "../read/review.js";
import { redo, undo } from "../read/saving.js";
import { toggleHeat } from "../read/scores.js";
import { showsCrosshair, state, update } from "../store.js";
import { useTool } from "./tools.js";

/** @param {string} tool */
const use = (tool) => () => update({ tool });
/** @param {string} id */
const press = (id) => () => byId(id).hidden || byId(id).click();
/** @template Item @param {Item[]} items @param {Item} item @param {number} by */
const next = (items, item, by = 1) => items[(items.indexOf(item) + by + items.length) % items.length];
/** @param {number} by */
const thicken = (by) => () => setSlab(state.slab, SLAB_MM[clamp(SLAB_MM.indexOf(state.slabMm) + by, 0, SLAB_MM.length - 1)]);
/** @param {number} by */
const openSeries = (by) => () => location.assign(linkTo(next(state.study.series, state.series, by)));
/** @param {number} factor */
const sizeBrush = (factor) => () => update({ brushMm: clamp(state.brushMm * factor, 0.375, 12) });
/** @param {string} modifier @param {number} voxels */
const arrows = (modifier, voxels) => ({
  [`${modifier}+Left`]: () => moveCrosshair(-voxels, 0),
  [`${modifier}+Right`]: () => moveCrosshair(voxels, 0),
  [`${modifier}+Up`]: () => moveCrosshair(0, -voxels),
  [`${modifier}+Down`]: () => moveCrosshair(0, voxels),
});

/** A ruler or region whose start has been set. @type {import("./tools.js").Gesture | null} */
let begun = null;

function actAtCrosshair() {
  if (!showsCrosshair()) return update({ crosshair: true });
  const point = pointOf(state.voxel);
  if (["ruler", "region"].includes(state.tool)) {
    begun?.move(point, 0, 0);
    begun = begun ? null : useTool(state.plane, point);
    return;
  }
  const { tool } = state;
  if (!["paint", "erase"].includes(tool)) update({ tool: "mark" });
  useTool(state.plane, point)?.end?.(false);
  update({ tool });
}

function reset() {
  fit();
  setWindow(LUNG);
  update({ inverted: false, slab: "thin", gauges: [] });
}

function cancel() {
  begun = null;
  update({ dragged: null, stroke: null, markKey: null, findingId: null, crosshair: false, tool: "window" });
}

/** By heading: what the keys do, their actions, and how they are listed if not one by one. @type {Record<string, [string, Record<string, () => void>, string?][]>} */
const KEYS = {
  Viewing: [
    ["Previous, next slice", { Up: () => turnSlices(state.plane, -1), Down: () => turnSlices(state.plane, 1) }, "Up   Down   Wheel"],
    ["First, last slice", { Home: () => goToSlice(state.plane, 1), End: () => goToSlice(state.plane, Infinity) }],
    ["Previous, next series", { PageUp: openSeries(-1), PageDown: openSeries(1) }],
    ["Next plane; one or three views", { Q: () => update({ plane: next(PLANE_NAMES, state.plane) }), V: toggleLayout }],
    ["Show or hide the prior; move it alone", { Y: togglePrior }, "Y   Shift+wheel"],
    ["Thin, MIP or average; thinner, thicker", { F: () => setSlab(next(SLABS, state.slab)), ",": thicken(-1), ".": thicken(1) }],
    ["Soft tissue, lung, bone, brain window", Object.fromEntries(PRESETS.map((preset, i) => [i + 1, () => setWindow(preset)]))],
    ["Zoom in, out, fit", { "+": () => zoomBy(state.plane, 1.25), "-": () => zoomBy(state.plane, 0.8), "=": fit }],
    ["Pan; zoom", {}, "Middle, right drag"],
    ["Move the crosshair", arrows("Shift", 1), "Shift+arrows or click"],
    ["Move it far", arrows("Ctrl+Shift", 10), "Ctrl+Shift+arrows"],
    ["Left button: window, pan, zoom, crosshair", { W: use("window"), P: use("pan"), Z: use("zoom"), C: use("locate") }],
    ["Ruler; HU region", { L: use("ruler"), O: use("region") }],
    ["Invert; hide all that is drawn", { I: () => update({ inverted: !state.inverted }), H: () => update({ overlays: !state.overlays }) }],
    ["Reset the view, and clear rulers", { Space: reset }],
  ],
  Marking: [
    ["Outline with a click, or drag a circle", { M: use("mark") }],
    ["Outline, or use the tool, at the crosshair", { Enter: actAtCrosshair }],
    ["Shrink, grow the selected mark", { "[": () => resizeSelected(false), "]": () => resizeSelected(true) }],
    ["Paint, erase its outline", { D: use("paint"), E: use("erase") }],
    ["Smaller, larger brush", { "{": sizeBrush(0.5), "}": sizeBrush(2) }],
    ["Next mark; describe it", { K: stepMark, F2: () => byId("description").type.focus() }],
    ["Delete it", { Backspace: () => deleteMark(), Delete: () => deleteMark() }],
    ["Undo, redo", { "Ctrl+Z": undo, "Ctrl+Y": redo, "Ctrl+Shift+Z": redo }, "Ctrl+Z   Ctrl+Y"],
    ["Cancel, or leave a field", { Escape: cancel }],
  ],
  Reviewing: [
    ["Next finding, back", { N: () => stepFinding(1), B: () => stepFinding(-1) }],
    ["Accept; reject; real, but not reported", { A: () => judge("accept"), R: () => judge("reject"), X: () => judge("not_reported") }],
    [`Reject as ${REASONS.join(", ")}`, Object.fromEntries(REASONS.map((reason, i) => [i + 5, () => judge("reject", reason)]))],
    ["Heat map; what the score rests on", { T: () => toggleHeat(), G: toggleSaliency }],
    ["Write the report", { U: press("report") }],
    ["Sign, or end your own pass; next study", { S: press("sign"), J: press("next-study") }],
    ["This list", { "?": press("show-keys") }],
  ],
};

export function startKeys() {
  const bindings = new Map(Object.values(KEYS).flatMap((lines) => lines.flatMap(([, keys]) => Object.entries(keys))));
  addEventListener("keydown", (event) => {
    const [name, focused] = [nameOf(event), /** @type {HTMLElement} */ (event.target)];
    if (document.querySelector("dialog[open]")) return;
    if (name === "Escape" && focused !== document.body) return focused.blur();
    if (focused.matches("select, input[type=text]") || (event.repeat && name === "Enter")) return;
    const isItsOwn = focused.matches("button, a, summary") ? /^(Space|Enter)$/ : focused.matches("input") && /^(Up|Down|Home|End)$/;
    if (!bindings.has(name) || (isItsOwn && isItsOwn.test(name))) return;
    event.preventDefault();
    bindings.get(name)?.();
  });
  // A button that was clicked lets go of the focus, or Space would press it again.
  addEventListener("click", ({ detail, target }) => detail && target instanceof Element && target.closest("button")?.blur());

  const sections = Object.entries(KEYS).map(([heading, lines]) => {
    const rows = lines.flatMap(([does, keys, listed]) => [el("dt", {}, listed ?? Object.keys(keys).join("   ")), el("dd", {}, does)]);
    return el("section", {}, el("h3", {}, heading), el("dl", {}, ...rows));
  });
  fill(byId("keys"), ...sections);
  byId("show-keys").onclick = () => byId("keys-dialog").showModal();
}

/** @param {KeyboardEvent} event */
function nameOf(event) {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key.replace("Arrow", "");
  // Many layouts type brackets with AltGr or Option, so for a symbol only the symbol counts.
  const isSymbol = /^[^A-Z0-9]$/.test(key);
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  const shift = event.shiftKey && !isSymbol && (control || key.length > 1);
  return [control && "Ctrl", event.altKey && !isSymbol && "Alt", shift && "Shift", key].filter(Boolean).join("+");
}
