/** The prior beside the current exam: the same anatomy, plane, zoom, slab and window. */

import { byId } from "../../shared/dom.js";
import { examDate, seriesSize } from "../../shared/wording.js";
import { PLANES, distance, isInside, pointOf, slabRange, sliceNumber, voxelAt } from "../image/planes.js";
import { Screen, canvasOf, cleared, screenOf } from "../image/screen.js";
import { cut } from "../image/sections.js";
import { place, writeLines } from "../image/stage.js";
import { GreyImage } from "../image/windowing.js";
import { state, update, watch } from "../store.js";
import { onPrior } from "./choosing.js";
import { pointedOnPrior } from "./course.js";
import { expectedRings } from "./rings.js";

const CLICK_MM = 1.5;

export function startPriorPane() {
  const [canvas, image] = [byId("prior-image"), new GreyImage(byId("prior-pixels"))];
  /** @type {{section: import("../image/sections.js").Section | null, at: string}} */
  let last = { section: null, at: "" };

  watch(["prior", "priorLoaded", "voxel", "plane", "views", "slab", "width", "inverted", "overlays", "draft", "noduleId"], () => {
    const { prior, plane } = state;
    byId("prior").hidden = !prior;
    byId("stages").classList.toggle("with-prior", Boolean(prior));
    if (!prior) return;
    const { screen, voxel } = viewOf(prior);
    const isShown = isInside(pointOf(prior.grid.size.map((size, axis) => (axis === PLANES[plane].across ? voxel[axis] : size >> 1)), prior.grid), prior.grid);
    const range = slabRange(plane, voxel, prior.grid);
    prior.volume.lookAt(Math.min(Math.max(voxel[2], 0), prior.volume.count - 1));
    const at = `${prior.series.id} ${plane} ${range} ${state.slab}`;
    if (at !== last.at || !last.section?.complete) last = { at, section: isShown ? cut(prior.volume, plane, range, state.slab) : null };
    const { section } = last;
    image.canvas.hidden = !section;
    if (section) place(image.painted(section, state), screen.imageBox(section, prior.grid));
    const context = cleared(canvas, screen.width, screen.height);
    if (section && state.overlays) for (const shape of expectedRings(screen, prior)) shape(context);
    canvas.ariaBusy = String(isShown && !section?.complete);
    writeLines("prior-slice", `Prior: ${examDate(prior.study)}`, isShown && `Slice ${sliceNumber(plane, voxel, prior.grid)} of ${prior.grid.size[PLANES[plane].across]}`, seriesSize(prior.series));
    writeLines("prior-message", !isShown && "The prior does not reach this far.", isShown && !section?.complete && "Loading…", standing(prior));
  });
  new ResizeObserver(() => update({ views: state.views })).observe(canvas);
  listen(canvas);
}

/** @param {Prior} prior */
function standing({ alignment, nudgeMm }) {
  if (!alignment) return "Aligning…";
  if (!alignment.trustworthy) return "The exams could not be aligned. Shift+wheel moves the prior alone.";
  return nudgeMm.some(Boolean) && "Moved by hand. Selecting a nodule aligns it again.";
}

/** The anatomy at the crosshair lies at the same place on both screens. @param {Prior} prior */
function viewOf(prior) {
  const [current, here, canvas] = [screenOf(state.plane), pointOf(state.voxel), byId("prior-image")];
  const [there, { across }] = [onPrior(here, prior), PLANES[state.plane]];
  const voxel = voxelAt(there, prior.grid);
  const middle = current.middle.map((mm, axis) => mm + there[axis] - here[axis]).with(across, pointOf(voxel, prior.grid)[across]);
  return { voxel, screen: new Screen(state.plane, middle, current.pxPerMm, canvas.clientWidth, canvas.clientHeight) };
}

/** @param {HTMLCanvasElement} canvas */
function listen(canvas) {
  /** @param {MouseEvent} event */
  const pointAt = ({ offsetX, offsetY }) => state.prior && viewOf(state.prior).screen.toPatient(offsetX, offsetY);
  /** @type {Triple | null} */
  let pressed = null;
  canvas.onpointerdown = (event) => (pressed = event.button === 0 ? pointAt(event) : null);
  canvas.onpointerup = (event) => {
    const radiusMm = pressed && distance(pressed, pointAt(event) ?? pressed);
    if (pressed) pointedOnPrior(pressed, radiusMm && radiusMm > CLICK_MM ? 2 * radiusMm : null);
    pressed = null;
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const [{ prior, plane }, by] = [state, Math.sign(event.deltaY || event.deltaX)];
    if (!event.shiftKey || !prior) {
      const [own, other] = [canvas, canvasOf(plane)].map((each) => each.getBoundingClientRect());
      const { deltaY, ctrlKey, metaKey, clientX, clientY } = event;
      return canvasOf(plane).dispatchEvent(new WheelEvent("wheel", { deltaY, ctrlKey, metaKey, clientX: clientX - own.left + other.left, clientY }));
    }
    const { across } = PLANES[plane];
    update({ prior: { ...prior, nudgeMm: prior.nudgeMm.with(across, prior.nudgeMm[across] + (plane === "axial" ? -by : by) * prior.grid.step[across]) } });
  };
}
