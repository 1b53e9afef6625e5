/** For admins: whatever is stuck on its way from or to the PACS. */

import { call } from "../shared/api.js";
import { byId, el, fill, whenChanged } from "../shared/dom.js";
import { counted } from "../shared/wording.js";

const draw = whenChanged((/** @type {Troubles} */ { deliveries, fetches, arrivals, corrections, listener_is_down }) => {
  const stuck = [
    listener_is_down && "The DICOM listener is down.",
    deliveries && `${counted(deliveries, "set of results", "sets of results")} could not be sent.`,
    fetches && `${counted(fetches, "fetch", "fetches")} failed.`,
    arrivals && `${counted(arrivals, "received series", "received series")} could not be imported whole.`,
  ].filter(Boolean);
  /** @param {string} text @param {string} href @param {string} link */
  const notice = (text, href, link) => el("p", { className: "notice" }, `${text} `, el("a", { href }, link));
  fill(
    byId("troubles"),
    corrections > 0 && notice(`${counted(corrections, "study", "studies")} came back under another identity.`, "/patients", "Decide"),
    stuck.length > 0 && notice(stuck.join(" "), "/connections", "See why"),
  );
  byId("troubles").hidden = !corrections && !stuck.length;
});

export async function showTroubles() {
  draw(await call("GET", "/troubles"));
}
