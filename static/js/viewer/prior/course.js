/** Each nodule against the prior: the reader links, unlinks, and confirms it as new or gone while looking at the place. */

import { attempt, poll, showProblem } from "../../shared/alerts.js";
import { Problem, call } from "../../shared/api.js";
import { byId, el, fill, refill, tag } from "../../shared/dom.js";
import { bringIntoView } from "../image/view.js";
import { linkTo } from "../place.js";
import { allSaved, reopen } from "../read/saving.js";
import { selectedKey, state, update, watch } from "../store.js";
import { showPrior } from "./choosing.js";

/** @type {Record<ReportedNodule["course"], [string, string]>} */
const COURSES = {
  new: ["New", "bad"],
  growing: ["Growing", "bad"],
  stable: ["Stable", "good"],
  smaller: ["Smaller", "good"],
  gone: ["Gone", "good"],
  first_seen: ["Not compared", ""],
  not_shown: ["Not assessed", ""],
  unconfirmed: ["To confirm", "warn"],
};
const CHANGE_COLUMN = 5;

let linked = new URLSearchParams(location.search).get("nodule");
let asked = "";

export function startCourse() {
  watch(["read", "saveState", "priors"], () => refresh().catch(showProblem));
  poll(async () => state.draft?.aligning && ((asked = ""), refresh()), 1000);
  watch(["markKey", "findingId"], dropSelectionIfLeft);
  watch(["draft", "noduleId", "priorAwaited", "priors"], draw);
}

/** Or a click on the prior would be taken for a nodule that the reader has moved on from. */
function dropSelectionIfLeft() {
  const nodule = selectedNodule();
  if (nodule && (state.markKey ?? state.findingId) !== null && (!nodule.mark_key || selectedKey() !== nodule.mark_key)) update({ noduleId: null });
}

const selectedNodule = () => state.draft?.report.nodules.find(({ id }) => id === state.noduleId);

export async function refresh() {
  const about = `${state.read.id} ${state.read.revision} ${state.priors.length}`;
  if (state.saveState !== "saved" || about === asked) return;
  asked = about;
  // A read from before there were reports has none.
  const draft = await call("GET", `/reads/${state.read.id}/report`).catch((error) => (error instanceof Problem && error.status === 409 ? null : Promise.reject(error)));
  if (asked === about) update({ draft });
  const wanted = state.priors.length > 0 && !draft?.aligning && state.draft?.report.nodules.find(({ id }) => id === linked);
  if (wanted) select(wanted);
}

/** A click or a dragged circle on the prior says that the selected nodule is there. @param {Triple} point_mm @param {number | null} diameter_mm */
export function pointedOnPrior(point_mm, diameter_mm) {
  const nodule = selectedNodule();
  if (nodule?.course === "unconfirmed" && nodule.mark_key) onPrior(nodule, { verdict: "present", series_id: state.prior?.series.id, point_mm, diameter_mm })();
}

/** @param {object} answers */
const answer = (answers) =>
  attempt(async () => {
    if (await allSaved()) await call("PATCH", `/reads/${state.read.id}/report`, answers).then(reopen);
  });

/** @param {ReportedNodule} nodule @param {object | null} on_prior */
const onPrior = ({ mark_key }, on_prior) => answer({ nodules: { [`${mark_key}`]: { on_prior } } });

/** @param {ReportedNodule} nodule */
function select({ id, mark_key, now, earlier }) {
  const place = state.draft?.places[id];
  const series = state.study.series.find((each) => each.id === (place?.series_id ?? now?.series_id));
  if (series && series.acquisition !== state.series.acquisition) return location.assign(`${linkTo(series)}&${new URLSearchParams({ nodule: id })}`);
  linked = null;
  showPrior(place?.prior_series_id ?? earlier[0]?.series_id ?? state.prior?.series.id);
  update({ noduleId: id, markKey: mark_key, findingId: null, prior: state.prior && { ...state.prior, nudgeMm: [0, 0, 0] } });
  const point = place?.point_mm ?? now?.point_mm;
  if (point) bringIntoView(point);
}

function draw() {
  const { draft, priors, priorAwaited } = state;
  const nodules = draft?.report.nodules ?? [];
  byId("course-section").hidden = !(priors.length || priorAwaited || nodules.some(({ earlier }) => earlier.length));
  const notes = [priorAwaited && "An earlier exam is still being fetched or analysed.", draft?.aligning && "Matching the nodules…", ...(draft?.flags ?? [])];
  fill(byId("course-notes"), ...notes.map((note) => note && el("p", { className: "notice" }, note)));
  const lines = nodules.flatMap((nodule, index) => {
    const [size, isSelected] = [`${(nodule.now ?? nodule.earlier[0]).diameter_mm.toFixed(1)} mm`, nodule.id === state.noduleId];
    const button = el("button", { className: "entry quiet", onclick: () => select(nodule) }, el("strong", { className: "earlier" }, `Nodule ${nodule.number}`), el("span", {}, nodule.now ? size : `was ${size}`), el("span"), tag(...COURSES[nodule.course]));
    const told = draft?.questions.find(({ nodule_id, name }) => nodule_id === nodule.id && ["on_prior", "unmatched"].includes(name))?.text ?? draft?.wording.rows[index][CHANGE_COLUMN].replaceAll("\n", ". ");
    return [el("li", { ariaCurrent: String(isSelected) }, button), isSelected && el("li", { className: "answers" }, el("p", {}, told), ...(state.read.signed_at ? [] : choices(nodule, nodules)))];
  });
  const isUnanswered = !selectedNodule() && !state.read?.signed_at && nodules.some(({ course }) => course === "unconfirmed");
  const hint = isUnanswered ? "Select a nodule to see it on both exams, and confirm it." : !nodules.length && priors.length > 0 && "Each mark is compared here.";
  refill(byId("course"), ...lines, hint && el("li", { className: "muted" }, hint));
  byId("course").querySelector(".answers")?.scrollIntoView({ block: "nearest" });
}

/** @param {ReportedNodule} nodule @param {ReportedNodule[]} all */
function choices(nodule, all) {
  /** @param {string} label @param {() => unknown} onclick */
  const button = (label, onclick) => el("button", { onclick }, label);
  const { id, course, mark_key } = nodule;
  const unmatched = (/** @type {string | null} */ said) => answer({ unmatched: { [id]: said } });
  if (course !== "unconfirmed") {
    if (!mark_key) return [button("Take back", unmatched(null))];
    return state.priors.length || nodule.earlier.length ? [button(nodule.earlier.length ? "Unlink" : "Take back", onPrior(nodule, { verdict: "unlinked" }))] : [];
  }
  if (!mark_key) return [button("Gone", unmatched("gone")), button("Cannot be judged here", unmatched("not_shown")), el("p", { className: "muted" }, "If it is there, mark it.")];
  const series_id = state.draft?.places[id].prior_series_id;
  const links = all.filter((other) => !other.now).map((other) => button(`It is nodule ${other.number}`, onPrior(nodule, { verdict: "same", nodule_id: other.id })));
  return [
    el("p", {}, el("strong", {}, "Yes: click it on the prior, which measures it.")),
    button("No: it is new", onPrior(nodule, { verdict: "absent", series_id })),
    button("Cannot be judged there", onPrior(nodule, { verdict: "not_shown", series_id })),
    ...links,
  ];
}
