/** Where a nodule is expected on the exam on which it has no mark. The rings are wide, to hide nothing. */

import { COLOURS, circle, stroke, write } from "../image/pen.js";
import { PLANES } from "../image/planes.js";
import { state } from "../store.js";

const CLEAR_MM = 5;

/** On the prior if one is given, and else on the current exam. @param {import("../image/screen.js").Screen} screen @param {Prior} [prior] @returns {import("../image/pen.js").Shape[]} */
export function expectedRings(screen, prior) {
  const { across } = PLANES[screen.plane];
  return (state.draft?.report.nodules ?? []).flatMap((nodule) => {
    const point = prior ? pointOnPrior(nodule, prior) : !nodule.now && state.draft?.places[nodule.id]?.point_mm;
    const radiusMm = (nodule.now ?? nodule.earlier[0]).diameter_mm / 2 + CLEAR_MM;
    if (!point || Math.abs(point[across] - screen.middle[across]) > radiusMm) return [];
    const [[x, y], radius] = [screen.toCanvas(point), radiusMm * screen.pxPerMm];
    const isThere = prior && nodule.earlier.length > 0;
    const label = `Nodule ${nodule.number}${isThere ? "" : nodule.course === "unconfirmed" ? "?" : prior ? ": its place" : " was here"}`;
    const line = { colour: COLOURS.earlier, dash: isThere ? [] : [3, 5], width: nodule.id === state.noduleId ? 2 : 1.2 };
    return [(context) => stroke(context, circle([x, y], radius), line), (context) => write(context, label, line.colour, x, y - radius - 6, "center")];
  });
}

/** @param {ReportedNodule} nodule @param {Prior} prior */
function pointOnPrior({ id, earlier }, { study, series }) {
  const sharesFrame = (/** @type {number | null} */ seriesId) => study.series.some((each) => each.id === seriesId && each.acquisition === series.acquisition);
  const place = state.draft?.places[id];
  return earlier.find(({ series_id }) => sharesFrame(series_id))?.point_mm ?? (place && sharesFrame(place.prior_series_id) && place.prior_point_mm);
}
