/** Voxels, patient millimetres (LPS) and the three planes. Every triple here is (x, y, z). */

import { state } from "../store.js";

/** The patient axes that run right, down and across each view. `flip` is -1 where up on the screen is more. @type {Record<PlaneName, Plane>} */
export const PLANES = {
  axial: { right: 0, down: 1, across: 2, flip: 1 },
  coronal: { right: 0, down: 2, across: 1, flip: -1 },
  sagittal: { right: 1, down: 2, across: 0, flip: -1 },
};
export const PLANE_NAMES = /** @type {PlaneName[]} */ (Object.keys(PLANES));

/** @param {Voxels} voxels @returns {Grid} */
export function gridOf({ shape, spacing_mm, origin_mm }) {
  return { size: shape.toReversed(), step: spacing_mm.toReversed(), origin: origin_mm };
}

/** @param {number[]} voxel */
export function pointOf(voxel, { origin, step } = state.grid) {
  return /** @type {Triple} */ (voxel.map((index, axis) => origin[axis] + index * step[axis]));
}

/** The nearest one, which may lie outside the grid. @param {number[]} point */
export function voxelAt(point, { origin, step } = state.grid) {
  return /** @type {Triple} */ (point.map((mm, axis) => Math.round((mm - origin[axis]) / step[axis])));
}

/** @param {number[]} point */
export function isInside(point, grid = state.grid) {
  return voxelAt(point, grid).every((index, axis) => index >= 0 && index < grid.size[axis]);
}

/** @param {Ball} ball @returns {Triple} */
export function centreOf({ x_mm, y_mm, z_mm }) {
  return [x_mm, y_mm, z_mm];
}

/** @param {number[]} a @param {number[]} b */
export function distance(a, b) {
  return Math.hypot(...a.map((mm, axis) => mm - b[axis]));
}

/** Readers count from 1, starting at the head, the front or the right. @param {PlaneName} plane */
export function sliceNumber(plane, voxel = state.voxel, grid = state.grid) {
  return plane === "axial" ? grid.size[2] - voxel[2] : voxel[PLANES[plane].across] + 1;
}

/** The first and last slice of the slab in view: the odd number of them that is nearest its thickness. @param {PlaneName} plane */
export function slabRange(plane, voxel = state.voxel, grid = state.grid) {
  const { across } = PLANES[plane];
  const reach = state.slab === "thin" ? 0 : Math.round((state.slabMm / grid.step[across] - 1) / 2);
  return [Math.max(0, voxel[across] - reach), Math.min(grid.size[across] - 1, voxel[across] + reach)];
}

/** The radius of a ball's section with what a plane shows, or 0. It is whole on its nearest slice. @param {PlaneName} plane @param {Ball} ball */
export function sectionRadiusMm(plane, ball) {
  const [{ across }, [first, last], { origin, step }] = [PLANES[plane], slabRange(plane), state.grid];
  const at = (centreOf(ball)[across] - origin[across]) / step[across];
  const away = Math.abs(at - clamp(at, first, last));
  return Math.sqrt(Math.max(0, (ball.diameter_mm / 2) ** 2 - (away <= 0.5 ? 0 : away * step[across]) ** 2));
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(most, Math.max(least, value));
}
