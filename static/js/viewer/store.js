/** All that the viewer shows. Every change goes through `update`, and is drawn in the next frame. */

/**
 * @typedef {object} State
 * @property {Study} study
 * @property {Series} series
 * @property {Grid} grid
 * @property {import("./image/volume.js").Volume} volume
 * @property {Read} read As the reader sees it, with the changes that are still on their way.
 * @property {Read[]} signed The study's signed reads that this reader may see.
 * @property {Analysis | null} analysis
 * @property {number | null} threshold The least score that is listed, if the reader has moved it.
 * @property {Map<number, [number, number, number][]> | null} heat Each slice's (row, column, score), while it is shown.
 * @property {boolean} outdated Whether more slices of the series have arrived.
 * @property {number} loaded The share of the slices that have come.
 * @property {Set<number>} seen The slices that have been on the screen.
 * @property {Triple} voxel Where the three planes cross, as (x, y, z).
 * @property {PlaneName} plane The one that the keys act on.
 * @property {boolean} threeUp
 * @property {boolean} crosshair Whether it is drawn in a single view too.
 * @property {Record<PlaneName, View>} views
 * @property {Slab} slab
 * @property {number} slabMm
 * @property {number} width The window, in HU.
 * @property {number} level
 * @property {boolean} inverted
 * @property {boolean} overlays
 * @property {boolean} saliency
 * @property {{plane: PlaneName, point: Triple} | null} cursor
 * @property {string} tool What the left button does.
 * @property {number} brushMm
 * @property {Stroke | null} stroke The one being drawn.
 * @property {Gauge[]} gauges
 * @property {string | null} markKey
 * @property {number | null} findingId
 * @property {{key: string, mark: Mark} | null} dragged A mark in the hand, not yet saved.
 * @property {"saved" | "saving" | "stalled" | "refused"} saveState
 * @property {import("../shared/outbox.js").Step[]} heldBack Changes that clashed with what was done elsewhere.
 * @property {Comparison[]} compared In the consensus.
 * @property {Study[]} priors The patient's earlier chest CTs, latest first.
 * @property {boolean} priorAwaited
 * @property {Prior | null} prior The one that is shown.
 * @property {number} priorLoaded Counts the arrivals of its slices.
 * @property {Drafted | null} draft The read's report, with each nodule's course.
 * @property {string | null} noduleId The one of those that is selected.
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 */

/** @type {View} */
export const FITTED = { zoom: 1, panMm: [0, 0] };

export const state = /** @type {State} */ (/** @type {Partial<State>} */ ({
  signed: [],
  analysis: null,
  threshold: null,
  heat: null,
  outdated: false,
  loaded: 0,
  crosshair: false,
  views: { axial: FITTED, coronal: FITTED, sagittal: FITTED },
  inverted: false,
  overlays: true,
  saliency: false,
  cursor: null,
  tool: "window",
  brushMm: 1.5,
  stroke: null,
  gauges: [],
  markKey: null,
  findingId: null,
  dragged: null,
  saveState: "saved",
  heldBack: [],
  compared: [],
  priors: [],
  priorAwaited: false,
  prior: null,
  priorLoaded: 0,
  draft: null,
  noduleId: null,
  canUndo: false,
  canRedo: false,
}));

/** @type {{keys: (keyof State)[], draw: () => void}[]} */
const watchers = [];
/** @type {Set<string>} */
const changed = new Set();
let frame = 0;

/** @param {Partial<State>} changes */
export function update(changes) {
  Object.assign(state, changes);
  for (const key of Object.keys(changes)) changed.add(key);
  frame ||= requestAnimationFrame(() => {
    const due = watchers.filter(({ keys }) => keys.some((key) => changed.has(key)));
    frame = 0;
    changed.clear();
    for (const { draw } of due) draw();
  });
}

/** Draws now, and again whenever one of `keys` is set. @param {(keyof State)[]} keys @param {() => void} draw */
export function watch(keys, draw) {
  watchers.push({ keys, draw });
  draw();
}

/** A read's marks that belong on the series in view; none before the read has come. @param {Read | undefined} read */
export function marksInView(read = state.read) {
  return Object.entries(read?.marks ?? {}).filter(([, { acquisition }]) => !acquisition || acquisition === state.series.acquisition);
}

/** The mark that was chosen, or else that of the selected finding. */
export function selectedKey() {
  return [state.markKey, `finding-${state.findingId}`].find((key) => key && state.read?.marks[key]) ?? null;
}

/** The signed reads that stand, but for this one. */
export function otherReads() {
  return state.signed.filter(({ id, superseded }) => !superseded && id !== state.read.id && id !== state.read.amends_id);
}

export function showsCrosshair() {
  return state.threeUp || state.crosshair || state.tool === "locate";
}

export function threshold() {
  return state.threshold ?? state.analysis?.threshold ?? 0;
}

/** Those that reach the threshold, and those that have been judged. */
export function findings() {
  return (state.analysis?.items ?? []).filter(({ id, score }) => score >= threshold() || state.read.verdicts[id]);
}

export function selectedFinding() {
  return findings().find(({ id }) => id === state.findingId);
}

/** By its rank among all, so that moving the threshold renames nothing. @param {Finding} finding */
export function findingName(finding) {
  return `F${(state.analysis?.items.indexOf(finding) ?? 0) + 1}`;
}
