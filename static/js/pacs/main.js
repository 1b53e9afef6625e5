/** Searching a PACS for CT studies, and following each fetch until its study is here. */

import { attempt, poll } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, refill, row, tag, whenChanged, withDetail } from "../shared/dom.js";
import { counted, errandTag, examDate, patientFacts, patientName } from "../shared/wording.js";

/** @type {HTMLFormElement} */
const form = byId("search");
/** @type {{peer: string, found: FoundStudy[], fetches: Record<string, Fetch>}} */
const shown = { peer: "", found: [], fetches: {} };

/** @param {Fetch} fetch */
const isUnderWay = ({ state, arriving }) => state === "waiting" || arriving;

const draw = whenChanged((/** @type {typeof shown} */ { found }) => {
  byId("results").hidden = !found.length;
  refill(byId("found"), ...found.map(studyRow));
});

/** @param {FoundStudy} study */
function studyRow(study) {
  const who = withDetail(el("strong", {}, patientName(study.patient)), patientFacts(study.patient));
  return row([who, withDetail(examDate(study), study.description), study.accession || "–", `${study.images ?? "–"}`], actions(study));
}

/** @param {FoundStudy} study */
function actions({ study_uid, study_id }) {
  const fetch = shown.fetches[study_uid];
  if (fetch && isUnderWay(fetch)) return [withDetail(fetch.state === "waiting" ? errandTag(fetch, "") : tag("Importing…", "info"), fetch.fault)];
  const here = fetch?.study_id ?? study_id;
  const start = attempt(async () => {
    shown.fetches[study_uid] = await call("POST", `/pacs/${shown.peer}/fetches`, { study_uid });
    draw(shown);
  });
  const note = fetch && (fetch.fault ?? (here ? null : "It came, and could not be imported. An admin can see why under Connections."));
  const buttons = [el("button", { onclick: start }, here ? "Fetch again" : "Fetch"), " ", here !== null && el("a", { className: "button primary", href: `/studies/${here}` }, "Open")];
  return [withDetail(el("span", {}, ...buttons), note)];
}

async function followFetches() {
  for (const [uid, fetch] of Object.entries(shown.fetches)) {
    if (isUnderWay(fetch)) shown.fetches[uid] = await call("GET", `/fetches/${fetch.id}`);
  }
  draw(shown);
}

form.onsubmit = attempt(async () => {
  const { peer, ...wanted } = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
  const query = new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
  draw(Object.assign(shown, { found: [] }));
  fill(byId("outcome"), "Searching…");
  const { items, cut_short } = await call("GET", `/pacs/${peer}/studies?${query}`).finally(() => fill(byId("outcome")));
  const outcome = items.length ? `${counted(items.length, "CT study", "CT studies")}.` : "No CT study matches.";
  fill(byId("outcome"), outcome, cut_short && " The PACS has more, so narrow the search.");
  draw(Object.assign(shown, { peer, found: items }));
});

attempt(async () => {
  /** @type {PeerName[]} */
  const peers = (await call("GET", "/pacs")).items.filter((/** @type {PeerName} */ { searchable }) => searchable);
  fill(form.peer, ...peers.map(({ id, name }) => el("option", { value: String(id) }, name)));
  byId(peers.length ? "search" : "none").hidden = false;
  fill(byId("outcome"), peers.length > 0 && "Fill in one field or more. Fetch then brings a study into the worklist.");
  poll(followFetches, 1000);
})();
