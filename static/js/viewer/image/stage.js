/** The three views: their images, and the labels in their corners. */

import { byId } from "../../shared/dom.js";
import { state, update, watch } from "../store.js";
import { overlays } from "./overlays.js";
import { PLANES, PLANE_NAMES, isInside, pointOf, slabRange, sliceNumber, voxelAt } from "./planes.js";
import { awaitsSaliency } from "./saliency.js";
import { canvasOf, cleared, isShown, screenOf } from "./screen.js";
import { noteSeen, startScrollBars } from "./scroll-bar.js";
import { cut } from "./sections.js";
import { Volume } from "./volume.js";
import { GreyImage } from "./windowing.js";

/** @type {(keyof typeof state)[]} */
const DRAWN = [
  "voxel", "plane", "threeUp", "crosshair", "views", "slab", "width", "inverted", "overlays", "read", "signed", "analysis",
  "threshold", "heat", "saliency", "markKey", "findingId", "dragged", "stroke", "gauges", "tool", "draft", "noduleId",
];

export function startStage() {
  update({ volume: new Volume(state.series, (loaded) => update({ loaded })) });
  watch(["voxel"], () => state.volume.lookAt(state.voxel[2]));
  watch(["plane", "threeUp"], () => {
    byId("stage").classList.toggle("three-up", state.threeUp);
    for (const plane of PLANE_NAMES) Object.assign(byId(plane), { hidden: !isShown(plane), ariaCurrent: String(plane === state.plane) });
  });
  for (const plane of PLANE_NAMES) startPane(plane);
  startScrollBars();
  watch(["cursor", "voxel", "loaded"], drawProbe);
}

/** @param {PlaneName} plane */
function startPane(plane) {
  const [canvas, image] = [canvasOf(plane), new GreyImage(byId(`${plane}-pixels`))];
  /** @type {import("./sections.js").Section | null} */
  let section = null;
  let cutAt = "";
  let isBlank = true;

  const draw = () => {
    if (!isShown(plane)) return;
    const [range, screen] = [slabRange(plane), screenOf(plane)];
    if (cutAt !== `${range} ${state.slab}` || !section?.complete) section = cut(state.volume, plane, range, state.slab);
    cutAt = `${range} ${state.slab}`;
    // Never the last slice under this one's number: until it has come, the view stays black.
    image.canvas.hidden = !section;
    if (section) place(image.painted(section, state), screen.imageBox(section));
    if (section && plane === "axial") noteSeen(range);
    // Most slices have nothing on them, and then the large canvas for that is left alone.
    const shapes = section ? overlays(screen) : [];
    if (shapes.length || !isBlank) {
      const context = cleared(canvas, screen.width, screen.height);
      for (const shape of shapes) shape(context);
    }
    isBlank = !shapes.length;
    canvas.style.opacity = isBlank ? "0" : "1";
    canvas.ariaBusy = String(!section?.complete);
    drawLabels(plane, section);
  };
  watch(DRAWN, draw);
  watch(["loaded"], () => section?.complete || draw());
  new ResizeObserver(() => update({ views: state.views })).observe(canvas);
}

/** The browser scales it as it puts the page together, which is quicker than drawing it large. @param {HTMLCanvasElement} canvas @param {number[]} box */
export function place(canvas, [left, top, width, height]) {
  canvas.style.transform = `matrix(${width / canvas.width}, 0, 0, ${height / canvas.height}, ${left}, ${top})`;
}

/** @param {PlaneName} plane @param {import("./sections.js").Section | null} section */
function drawLabels(plane, section) {
  const [{ across }, [first, last], { slab, grid }] = [PLANES[plane], slabRange(plane), state];
  const position = `${"xyz"[across]} ${pointOf(state.voxel)[across].toFixed(1)} mm`;
  const thickness = slab !== "thin" && `${slab === "mip" ? "MIP" : "Average"} ${((last - first + 1) * grid.step[across]).toFixed(1)} mm`;
  const isFilled = state.series.filled_slices.some((z) => plane !== "axial" || (z >= first && z <= last));
  writeLines(`${plane}-slice`, `Slice ${sliceNumber(plane)} of ${grid.size[across]}`, position, thickness);
  writeLines(`${plane}-window`, `Zoom ${Math.round(100 * state.views[plane].zoom)}%`, `W ${state.width}  L ${state.level}`);
  writeLines(
    `${plane}-message`,
    !section?.complete && `Loading, ${Math.floor(100 * state.loaded)}%`,
    section && section.stride > 1 && `This series is large: 1/${section.stride} resolution here, full in axial.`,
    isFilled && "Missing slices are interpolated here.",
    plane === "axial" && awaitsSaliency() && "Working out what the score rests on…",
    !state.overlays && "Marks and findings are hidden. Press H.",
  );
}

/** Of the one voxel, even in a slab. */
function drawProbe() {
  for (const plane of PLANE_NAMES) {
    const { across } = PLANES[plane];
    const point = state.cursor?.plane === plane && state.cursor.point.with(across, pointOf(state.voxel)[across]);
    const hu = point && isInside(point) ? state.volume.hu(voxelAt(point)) : undefined;
    writeLines(`${plane}-probe`, hu !== undefined && `${hu} HU`, point && isInside(point) && `${point.map((mm) => mm.toFixed(1)).join(", ")} mm`);
  }
}

/** @param {string} id @param {(string | false | null)[]} lines */
export function writeLines(id, ...lines) {
  const text = lines.filter(Boolean).join("\n");
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
