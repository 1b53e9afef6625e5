/** The report as it reads. */

import { byId, el, fill, table } from "../shared/dom.js";

/** Kept while a nodule looks the same, since each takes a moment to draw. @type {Map<string, HTMLElement>} */
const figures = new Map();

/** @param {Drafted} drafted @param {string} url */
export function drawPaper({ report, wording }, url) {
  /** @param {Record<string, string[]>} all */
  const sections = (all) => Object.entries(all).flatMap(([heading, lines]) => [el("h3", {}, heading), ...lines.map((line) => el("p", {}, line))]);
  /** @param {ReportedNodule} nodule */
  const figure = ({ number, now, earlier }) => {
    const look = JSON.stringify([number, ...[now, ...earlier].map((each) => each && [each.point_mm, each.diameter_mm])]);
    const src = `${url}/nodules/${number}.png?${figures.size}`;
    if (!figures.has(look)) figures.set(look, el("img", { className: "figure", loading: "lazy", src, alt: `Key images of nodule ${number}` }));
    return figures.get(look);
  };
  fill(
    byId("paper"),
    el("h2", {}, wording.patient),
    el("p", {}, wording.exam),
    ...sections(wording.before),
    wording.rows.length > 0 && table(wording.columns, wording.rows),
    ...sections(wording.after),
    el("p", { className: "standing" }, wording.standing),
    ...report.nodules.map(figure),
  );
}
