/** What is drawn over a view. Each kind has its own line and label, not only its own colour. */

import { expectedRings } from "../prior/rings.js";
import { findingName, findings, marksInView, otherReads, selectedKey, showsCrosshair, state } from "../store.js";
import { gaugeShapes } from "./gauges.js";
import { contour } from "./outlines.js";
import { COLOURS, circle, stroke, write } from "./pen.js";
import { PLANES, centreOf, pointOf, sectionRadiusMm, slabRange } from "./planes.js";
import { saliencyShapes } from "./saliency.js";

/** @typedef {import("./screen.js").Screen} Screen */
/** @typedef {import("./pen.js").Shape} Shape */

const BLOCK_PX = 32;
const CROSSHAIR_GAP_PX = 28;

/** From the bottom up. @param {Screen} screen @returns {Shape[]} */
export function overlays(screen) {
  if (!state.overlays) return [];
  return [
    showsCrosshair() ? [crosshair(screen)] : [],
    screen.plane === "axial" ? [...heat(screen), ...saliencyShapes(screen)] : [],
    findings().flatMap((finding) => findingShapes(screen, finding)),
    otherReads().flatMap((read, row) => colleagueShapes(screen, read, row)),
    expectedRings(screen),
    markShapes(screen),
    state.stroke?.plane === screen.plane ? [brush(screen, state.stroke)] : [],
    gaugeShapes(screen),
  ].flat();
}

/** With a gap, so that it hides nothing of what it points at. @param {Screen} screen @returns {Shape} */
function crosshair(screen) {
  const [[x, y], gap] = [screen.toCanvas(pointOf(state.voxel)).map(Math.round), CROSSHAIR_GAP_PX];
  return (context) => {
    context.fillStyle = "#6cb8f099";
    context.fillRect(0, y, x - gap, 1);
    context.fillRect(x + gap, y, screen.width, 1);
    context.fillRect(x, 0, 1, y - gap);
    context.fillRect(x, y + gap, 1, screen.height);
    if (state.crosshair) stroke(context, circle([x, y], 1), { colour: COLOURS.colleague });
  };
}

/** From blue through to red, and stronger, as the score rises. @param {Screen} screen @returns {Shape[]} */
function heat(screen) {
  return (state.heat?.get(state.voxel[2]) ?? []).map(([row, column, score]) => (context) => {
    const warmth = Math.sqrt(score);
    context.fillStyle = `hsl(${220 * (1 - warmth)} 95% 55% / ${0.16 + 0.3 * warmth})`;
    context.fillRect(...blockBox(screen, row, column));
  });
}

/** @param {Screen} screen @param {number} row @param {number} column */
function blockBox(screen, row, column) {
  const corner = (/** @type {number} */ further) => pointOf([column, row, 0].map((block) => (block + further) * BLOCK_PX - 0.5));
  return screen.box(corner(0), corner(1));
}

/** One that was accepted is now a mark; one that was dismissed shows only while selected. @param {Screen} screen @param {Finding} finding @returns {Shape[]} */
function findingShapes(screen, finding) {
  const [verdict, isSelected] = [state.read.verdicts[finding.id], finding.id === state.findingId];
  if (verdict === "accept" || (verdict && !isSelected)) return [];
  const colour = verdict ? COLOURS.dismissed : COLOURS.finding;
  const blocks = finding.blocks.filter(([z]) => screen.plane === "axial" && z === state.voxel[2]);
  /** @type {Shape[]} */
  const boxes = blocks.map(([, row, column]) => (context) => {
    Object.assign(context, { strokeStyle: `${colour}${isSelected ? "b0" : "70"}`, lineWidth: 1 }).strokeRect(...blockBox(screen, row, column));
  });
  return [...boxes, ...noduleShapes(screen, finding, { colour, dash: [4, 4], width: isSelected ? 2 : 1.2 }, findingName(finding), -1)];
}

/** @param {Screen} screen @param {Read} read @param {number} row */
function colleagueShapes(screen, read, row) {
  const line = { colour: COLOURS.colleague, dash: row % 2 ? [7, 4] : [1, 4] };
  return marksInView(read).flatMap(([, mark]) => noduleShapes(screen, mark, line, read.consensus ? "Consensus" : read.reader, row + 1));
}

/** @param {Screen} screen */
function markShapes(screen) {
  const marks = new Map(marksInView());
  if (state.dragged) marks.set(state.dragged.key, state.dragged.mark);
  return [...marks].flatMap(([key, mark], position) => {
    const label = `M${position + 1} · ${mark.awaited ? "outlining…" : `${mark.diameter_mm.toFixed(1)} mm`}`;
    return noduleShapes(screen, mark, { colour: COLOURS.mark, width: key === selectedKey() ? 2 : 1.2 }, label, 0);
  });
}

/**
 * Its outline, or a circle if it has none.
 * @param {Screen} screen @param {Nodule} nodule @param {import("./pen.js").Line} line @param {string} label
 * @param {number} row Keeps labels of one nodule apart: at its right from 0 down, or with -1 at its left. @returns {Shape[]}
 */
function noduleShapes(screen, nodule, line, label, row) {
  const [from, to] = slabRange(screen.plane).map((index) => pointOf(state.voxel.with(PLANES[screen.plane].across, index)));
  const [[x, y], radius] = [screen.toCanvas(centreOf(nodule)), sectionRadiusMm(screen.plane, nodule) * screen.pxPerMm];
  const path = nodule.outline ? contour(nodule.outline, screen, from, to) : radius && circle([x, y], radius);
  if (!path) return [];
  const clear = ((nodule.measurements?.long_axis_mm ?? nodule.diameter_mm) * screen.pxPerMm) / 2 + 9;
  const [labelX, labelY] = row < 0 ? [x - clear, y - 4] : [x + clear, y - 4 + row * Math.max(17, innerHeight / 70)];
  return [(context) => stroke(context, path, line), (context) => write(context, label, line.colour, labelX, labelY, row < 0 ? "right" : "left")];
}

/** @param {Screen} screen @param {Stroke} stroke @returns {Shape} */
function brush(screen, { action, path_mm, radius_mm }) {
  const strokeStyle = action === "paint" ? `${COLOURS.mark}80` : "#ff8f8780";
  const path = new Path2D(`M${[path_mm[0], ...path_mm].map((point) => screen.toCanvas(point)).join("L")}`);
  return (context) => Object.assign(context, { strokeStyle, lineWidth: 2 * radius_mm * screen.pxPerMm, lineCap: "round", lineJoin: "round" }).stroke(path);
}
