/** Between patient millimetres and a canvas's CSS pixels. */

import { byId } from "../../shared/dom.js";
import { state } from "../store.js";
import { PLANES, pointOf } from "./planes.js";

export class Screen {
  /** @param {PlaneName} plane @param {number[]} middle The point in the middle. @param {number} pxPerMm @param {number} width @param {number} height */
  constructor(plane, middle, pxPerMm, width, height) {
    this.plane = plane;
    this.middle = middle;
    this.pxPerMm = pxPerMm;
    this.width = width;
    this.height = height;
  }

  /** @param {number[]} point @returns {[number, number]} */
  toCanvas(point) {
    const [{ right, down, flip }, { middle, pxPerMm }] = [PLANES[this.plane], this];
    return [this.width / 2 + (point[right] - middle[right]) * pxPerMm, this.height / 2 + flip * (point[down] - middle[down]) * pxPerMm];
  }

  /** @param {number} x @param {number} y */
  toPatient(x, y) {
    const [{ right, down, flip }, point] = [PLANES[this.plane], /** @type {Triple} */ ([...this.middle])];
    point[right] += (x - this.width / 2) / this.pxPerMm;
    point[down] += (flip * (y - this.height / 2)) / this.pxPerMm;
    return point;
  }

  /** The left, top, width and height of the box between two corners. @param {number[]} a @param {number[]} b @returns {[number, number, number, number]} */
  box(a, b) {
    const [[x, y], [toX, toY]] = [this.toCanvas(a), this.toCanvas(b)];
    return [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
  }

  /** Where a section lies. A reduced one lacks the last few voxels. @param {import("./sections.js").Section} section */
  imageBox({ stride }, grid = state.grid) {
    const ends = grid.size.map((size, axis) => (axis < 2 ? size - (size % stride) : size) - 0.5);
    return this.box(pointOf([-0.5, -0.5, -0.5], grid), pointOf(ends, grid));
  }
}

/** @param {PlaneName} plane @returns {HTMLCanvasElement} */
export const canvasOf = (plane) => byId(`${plane}-image`);

/** @param {PlaneName} plane */
export const isShown = (plane) => state.threeUp || plane === state.plane;

/** A plane's view as it is now. @param {PlaneName} plane */
export function screenOf(plane) {
  const [{ right, down, across }, { size, step }, { zoom, panMm }] = [PLANES[plane], state.grid, state.views[plane]];
  const { clientWidth, clientHeight } = canvasOf(plane);
  const middle = pointOf(size.map((count, axis) => (axis === across ? state.voxel[axis] : (count - 1) / 2)));
  middle[right] += panMm[0];
  middle[down] += panMm[1];
  const fitted = Math.min(clientWidth / (size[right] * step[right]), clientHeight / (size[down] * step[down]));
  return new Screen(plane, middle, zoom * fitted, clientWidth, clientHeight);
}

/** Sizes a canvas for the display, and clears it. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height In CSS pixels. */
export function cleared(canvas, width, height) {
  const [wide, high] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
