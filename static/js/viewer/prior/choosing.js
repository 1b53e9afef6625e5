/** Which earlier exam is shown, and where a point of this one lies on it. */

import { attempt, poll } from "../../shared/alerts.js";
import { call } from "../../shared/api.js";
import { byId, el, fill, whenChanged } from "../../shared/dom.js";
import { dotted, examDate, seriesSize } from "../../shared/wording.js";
import { clamp, gridOf, pointOf } from "../image/planes.js";
import { Volume } from "../image/volume.js";
import { state, update, watch } from "../store.js";

/** @param {Study} study */
const primaryOf = (study) => study.series.find(({ is_primary }) => is_primary) ?? study.series[0];

/** @type {Study | undefined} */
let preferred;

export function startChoosing() {
  const select = byId("prior-choice");
  select.onchange = () => showPrior(Number(select.value));
  const drawChoices = whenChanged((/** @type {Study[]} */ priors) => {
    const option = (/** @type {Study} */ each) => el("option", { value: `${primaryOf(each).id}` }, dotted(examDate(each), each.description, seriesSize(primaryOf(each))));
    fill(select, el("option", { value: "" }, "Hide the prior"), ...priors.map(option));
    select.hidden = !priors.length;
  });
  watch(["priors", "prior"], () => {
    drawChoices(state.priors);
    select.value = state.prior ? primaryOf(state.prior.study).id : "";
  });

  poll(async () => {
    const { items, preferred_id, awaited } = await call("GET", `/studies/${state.study.id}/priors`);
    preferred = items.find((/** @type {Study} */ { id }) => id === preferred_id);
    const isFirst = !state.priors.length && items.length > 0;
    if (items.length !== state.priors.length || awaited !== state.priorAwaited) update({ priors: items, priorAwaited: awaited });
    if (isFirst && !state.prior) togglePrior();
  }, () => (state.priorAwaited ? 3000 : 12_000));
}

export function togglePrior() {
  showPrior(state.prior || !preferred ? 0 : primaryOf(preferred).id);
}

/** @param {number | null} seriesId */
export function showPrior(seriesId) {
  if (state.prior?.series.id === seriesId) return;
  const study = state.priors.find(({ series }) => series.some(({ id }) => id === seriesId));
  const series = study?.series.find(({ id }) => id === seriesId);
  state.prior?.volume.stop();
  if (!study || !series) return update({ prior: null });
  const volume = new Volume(series, () => update({ priorLoaded: state.priorLoaded + 1 }));
  update({ prior: { study, series, volume, grid: gridOf(series), alignment: null, nudgeMm: [0, 0, 0] } });
  attempt(async () => {
    while (state.prior?.volume === volume) {
      const alignment = await call("POST", `/series/${state.series.id}/alignments/${series.id}`);
      if (alignment.stage !== "waiting") return state.prior?.volume === volume && update({ prior: { ...state.prior, alignment } });
      await new Promise((wake) => setTimeout(wake, 1000));
    }
  })();
}

/** Without an alignment, the two scans' middles are taken for one place. @param {number[]} point @param {Prior} prior */
export function onPrior(point, { alignment, grid, nudgeMm }) {
  const middleOf = (/** @type {Grid} */ of) => pointOf(of.size.map((count) => (count - 1) / 2), of);
  const shift = alignment?.stage === "done" ? shiftAt(point, alignment) : middleOf(grid).map((mm, axis) => mm - middleOf(state.grid)[axis]);
  return point.map((mm, axis) => mm + shift[axis] + nudgeMm[axis]);
}

/** Between the eight nodes around a point. @param {number[]} point @param {Alignment} alignment */
function shiftAt(point, alignment) {
  const { size, step, origin } = gridOf(alignment);
  const at = point.map((mm, axis) => clamp((mm - origin[axis]) / step[axis], 0, size[axis] - 1));
  const shift = [0, 0, 0];
  for (let corner = 0; corner < 8; corner++) {
    const node = at.map((index, axis) => Math.floor(index) + ((corner >> axis) & 1));
    const share = node.reduce((product, index, axis) => product * (1 - Math.abs(index - at[axis])), 1);
    if (share) shift.forEach((_, axis) => (shift[axis] += share * alignment.shifts_mm[3 * ((node[2] * size[1] + node[1]) * size[0] + node[0]) + axis]));
  }
  return shift;
}
