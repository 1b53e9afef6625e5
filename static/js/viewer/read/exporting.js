/** Downloading the signed read, or else the model's findings, as DICOM; and sending them to a PACS. */

import { API, Problem, UNREACHABLE, call } from "../../shared/api.js";
import { byId, el, fill, whenChanged, withDetail } from "../../shared/dom.js";
import { errandTag, moment } from "../../shared/wording.js";
import { state } from "../store.js";

const signedId = () => (state.read.signed_at ? state.read.id : state.read.amends_id);
const subject = () => (signedId() ? `/reads/${signedId()}` : `/series/${state.series.id}`);

/** A dialog covers the page's own place for problems. @param {string} doing @param {() => Promise<unknown>} action */
const saying = (doing, action) => async () => {
  fill(byId("export-state"), doing);
  await action().then(
    () => fill(byId("export-state")),
    (error) => fill(byId("export-state"), el("span", { className: "notice bad detail" }, error instanceof Problem ? error.message : UNREACHABLE)),
  );
};

export function startExporting() {
  byId("download").onclick = saying("Preparing the files…", download);
  byId("export").onclick = saying("", async () => {
    fill(byId("export-title"), signedId() ? "Export the signed read" : "Export the model's findings");
    const caveat = signedId() ? "" : " They are labelled as unverified, and your marks are not in them until you sign.";
    fill(byId("export-what"), `Key images with a summary page, ${signedId() ? "the PDF, " : ""}a structured report, a segmentation and a presentation state, as DICOM.${caveat}`);
    byId("export-dialog").showModal();
    /** @type {PeerName[]} */
    const peers = (await call("GET", "/pacs")).items;
    fill(byId("destinations"), ...peers.filter(({ takes_results }) => takes_results).map(sendButton));
    while (byId("export-dialog").open) {
      drawDeliveries((await call("GET", `/deliveries?study_id=${state.study.id}&limit=5`)).items);
      await new Promise((wake) => setTimeout(wake, 1000));
    }
  });
}

async function download() {
  const answer = await fetch(`${API}${subject()}/dicom?deidentify=${byId("deidentify").checked}`);
  if (!answer.ok) throw new Problem(await answer.json());
  const href = URL.createObjectURL(await answer.blob());
  el("a", { href, download: `lungmark-study-${state.study.id}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {PeerName} peer */
function sendButton({ id, name, deidentify }) {
  const send = saying("", () => call("POST", `${subject()}/deliveries`, { peer_id: id }));
  return el("button", { type: "button", onclick: send }, `Send to ${name}`, deidentify && ", de-identified");
}

const drawDeliveries = whenChanged((/** @type {Delivery[]} */ deliveries) => {
  const line = (/** @type {Delivery} */ each) => {
    const what = `${each.read_id ? "Signed read" : "Findings"} to ${each.peer}, ${moment(each.created_at)} `;
    return withDetail(el("span", {}, what, errandTag(each, "Stored")), each.fault);
  };
  fill(byId("deliveries"), ...deliveries.map(line));
});
