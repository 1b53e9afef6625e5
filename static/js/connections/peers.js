/** The systems that are searched and sent to. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, fillRows, row, tag, withDetail } from "../shared/dom.js";
import { counted, dotted } from "../shared/wording.js";
import { entered, show } from "./forms.js";

/** @type {HTMLFormElement} */
const form = byId("peer");

export async function startPeers() {
  byId("add-peer").onclick = () => edit(JSON.parse(byId("new-peer").dataset.settings));
  byId("close-peer").onclick = () => byId("peer-dialog").close();
  form.protocol.onchange = showProtocol;
  await showPeers();
}

/** @param {number} [savedId] Of one that is tested at once. */
export async function showPeers(savedId) {
  const [{ items }, { listen }] = await Promise.all([call("GET", "/peers"), call("GET", "/receiving")]);
  const rows = items.map((/** @type {Peer} */ peer) => peerRow(peer, listen, peer.id === savedId));
  fillRows(byId("peers"), rows, items.length ? "" : "None yet. Add a PACS to search it and to send it results.");
}

/** @param {Peer} peer @param {boolean} listens @param {boolean} isJustSaved */
function peerRow(peer, listens, isJustSaved) {
  const { id, name, address, searchable, priors, takes_results, send_signed, send_unverified, deidentify } = peer;
  const outcome = el("div", { role: "status" });
  const check = async () => {
    fill(outcome, tag("Calling…", "info"));
    fill(outcome, await call("POST", `/peers/${id}/check`).then(() => tag("It answers", "good"), (error) => withDetail(tag("No answer", "bad"), error.message)));
  };
  const remove = attempt(async () => {
    if (confirm(`Remove ${name}? Whatever waits to be sent to it is dropped.`)) await call("DELETE", `/peers/${id}`).then(() => showPeers());
  });
  if (isJustSaved) check();
  const isDeaf = searchable && address.retrieve_by === "move" && !listens;
  const deaf = isDeaf && el("p", { className: "notice" }, "Fetching by C-MOVE needs the listener. Turn it on under Receiving, and enter Lungmark's AE title and port at the PACS.");
  const unasked = [searchable && priors && counted(priors, "prior"), takes_results && send_signed && "signed reads", takes_results && send_unverified && "unverified findings"].filter(Boolean);
  const uses = dotted(searchable && "Search", takes_results && (deidentify ? "Send de-identified" : "Send"));
  return row(
    [name, el("div", {}, address.url ?? `${address.ae_title} at ${address.host}:${address.port}`, outcome, deaf), withDetail(uses, unasked.length > 0 && `Automatically: ${unasked.join(", ")}`)],
    [el("button", { onclick: check }, "Test"), el("button", { onclick: () => edit(peer) }, "Edit"), el("button", { onclick: remove }, "Remove")],
  );
}

/** @param {Peer} peer */
function edit(peer) {
  show(form, { retrieve_by: "get", ...peer, ...peer.address, label: peer.name });
  form.authorization.placeholder = peer.has_authorization ? "Unchanged" : "Bearer … or Basic …";
  showProtocol();
  byId("peer-problem").hidden = true;
  byId("peer-dialog").showModal();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { label, protocol, host, port, ae_title, retrieve_by, url, authorization, ...uses } = entered(form);
    const wanted = { ...uses, name: label, address: { protocol, host, port, ae_title, retrieve_by, url }, authorization: authorization || null };
    /** @type {Peer} */
    let saved;
    try {
      saved = await (peer.id ? call("PUT", `/peers/${peer.id}`, wanted) : call("POST", "/peers", wanted));
    } catch (error) {
      return Object.assign(byId("peer-problem"), { hidden: false, textContent: /** @type {Error} */ (error).message });
    }
    byId("peer-dialog").close();
    await attempt(() => showPeers(saved.id))();
  };
}

function showProtocol() {
  for (const name of ["dimse", "dicomweb"]) form[name].hidden = form[name].disabled = form.protocol.value !== name;
}
