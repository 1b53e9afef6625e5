/** What has been sent, fetched and received, and what to do with whatever is stuck. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fillRows, row, tag, whenChanged, withDetail } from "../shared/dom.js";
import { counted, dotted, errandTag, moment, patientFacts, patientName } from "../shared/wording.js";

const MOST = 15;

/** @param {string} label @param {string} method @param {string} path @param {string} [question] */
const button = (label, method, path, question) =>
  el("button", { onclick: attempt(async () => (!question || confirm(question)) && call(method, path).then(showTraffic)) }, label);

/** @param {number} id @param {string} text */
const studyLink = (id, text) => el("a", { href: `/studies/${id}` }, text);

/** @param {Errand} errand @param {string} done */
function standing(errand, done) {
  const next = errand.state === "waiting" && errand.fault && `Next at ${moment(errand.due_at)}`;
  return withDetail(errandTag(errand, done), dotted(errand.fault, next));
}

/** @param {Errand} errand @param {string} path */
function remedies({ id, state, fault }, path) {
  if (state === "done" || (state === "waiting" && !fault)) return [];
  return [button("Try now", "POST", `${path}/${id}/retry`), state !== "cancelled" && button("Give up", "POST", `${path}/${id}/cancellation`)];
}

/** @param {Delivery} each */
function deliveryRow(each) {
  const what = withDetail(`${each.read_id ? "Signed read" : "Unverified findings"} to ${each.peer}`, moment(each.created_at));
  const who = withDetail(studyLink(each.study_id, patientName(each.patient)), patientFacts(each.patient));
  return row([who, what, standing(each, `${counted(each.objects_stored, "object")} stored`)], remedies(each, "/deliveries"));
}

/** @param {Fetch} each */
function fetchRow(each) {
  const purpose = each.prior_of_id !== null && studyLink(each.prior_of_id, `${each.study_uid ? "A prior" : "The search for priors"} of study ${each.prior_of_id}`);
  const what = each.study_id ? studyLink(each.study_id, `Study ${each.study_id}`) : each.study_uid;
  return row([what ? withDetail(what, purpose) : purpose, withDetail(each.peer, moment(each.created_at)), standing(each, "Done")], remedies(each, "/fetches"));
}

/** @param {Arrival} arrival */
function arrivalRow({ id, label, created_at, images, due_at, fault }) {
  const cures = [button("Try again", "POST", `/arrivals/${id}/retry`), button("Delete", "DELETE", `/arrivals/${id}`, "Delete these images? The sender was told that they are stored.")];
  return row([withDetail(label, moment(created_at)), `${images}`, due_at ? tag("Arriving…", "info") : withDetail(tag("Not imported", "bad"), fault)], due_at ? [] : cures);
}

/** @template Item @param {string} name @param {(item: Item) => HTMLElement} line */
function list(name, line) {
  const draw = whenChanged((/** @type {Page<Item>} */ { items, total }) => {
    fillRows(byId(name), items.map(line), total > items.length ? `And ${total - items.length} more.` : total ? "" : "None.");
  });
  return async (/** @type {string} */ filter) => draw(await call("GET", `/${name}?limit=${MOST}${filter}`));
}

const [deliveries, fetches, arrivals] = [list("deliveries", deliveryRow), list("fetches", fetchRow), list("arrivals", arrivalRow)];

/** @returns {Promise<unknown>} */
export function showTraffic() {
  const filter = `&troubled=${byId("troubled").checked}`;
  return Promise.all([deliveries(filter), fetches(filter), arrivals("")]);
}

byId("troubled").onchange = attempt(showTraffic);
