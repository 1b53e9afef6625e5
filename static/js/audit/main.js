/** The audit log, for admins. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fillRows, row, tag, withDetail } from "../shared/dom.js";
import { moment, patientFacts, patientName } from "../shared/wording.js";

const PAGE_SIZE = 50;
/** @type {Record<AuditEntry["act"], [string, string]>} */
const ACTS = {
  saw: ["Saw", ""],
  changed: ["Changed", "info"],
  exported: ["Exported", "warn"],
  deleted: ["Deleted", "bad"],
  signed_in: ["Signed in", "good"],
  refused: ["Refused", "bad"],
};

/** @type {HTMLFormElement} */
const form = byId("filters");
let offset = 0;

/** @param {AuditEntry} entry */
function entryRow({ created_at, user, address, act, what, study_id, patient_pk, patient }) {
  const whose = patient ? withDetail(patientName(patient), patientFacts(patient)) : patient_pk ? "A deleted patient" : null;
  const study = study_id ? (patient ? el("a", { href: `/studies/${study_id}` }, `${study_id}`) : `${study_id}`) : null;
  return row([moment(created_at), withDetail(user ?? "–", address), tag(...ACTS[act]), what, whose, study], []);
}

function asked() {
  const filters = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  return new URLSearchParams([...filters, ["limit", `${PAGE_SIZE}`], ["offset", `${offset}`]]).toString();
}

/** @param {number} from */
async function show(from) {
  offset = from;
  const query = asked();
  /** @type {Page<AuditEntry>} */
  const { items, total } = await call("GET", `/audit?${query}`);
  if (query !== asked()) return;
  fillRows(byId("entries"), items.map(entryRow), total ? "" : "No entry matches.");
  byId("newer").disabled = offset === 0;
  byId("older").disabled = offset + items.length >= total;
}

form.oninput = form.onsubmit = attempt(() => show(0));
byId("newer").onclick = attempt(() => show(Math.max(0, offset - PAGE_SIZE)));
byId("older").onclick = attempt(() => show(offset + PAGE_SIZE));
attempt(() => show(0))();
