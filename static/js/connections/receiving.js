/** The listener's settings and state, and the rules for what is kept. */

import { attempt } from "../shared/alerts.js";
import { call, Problem } from "../shared/api.js";
import { byId, el, fill, tag, whenChanged } from "../shared/dom.js";
import { moment } from "../shared/wording.js";
import { entered, show } from "./forms.js";
import { showPeers } from "./peers.js";

/** @typedef {{ae_title: string, address: string}} Caller */

const IP_ADDRESS = /^([\d.]+|[\da-f]*:[\da-f:.]*)(\/[\d.]+)?$/i;

export async function startReceiving() {
  const [form, { rules, callers, ...rest }] = [byId("receiving"), await call("GET", "/receiving")];
  const lines = callers.map((/** @type {Caller} */ { ae_title, address }) => `${ae_title} ${address.replace(/(?<=\.\d+)\/32$|\/128$/, "")}`);
  show(form, { ...rest, ...rules, callers: lines.join("\n") });
  form.oninput = () => fill(byId("saved"));
  form.listen.onchange = attempt(async () => {
    const known = form.listen.checked ? await knownCallers() : "";
    form.callers.value ||= known;
  });
  form.onsubmit = attempt(async () => {
    const { thickest_mm, originals_only, with_words, without_words, ...wanted } = entered(form);
    const callers = wanted.callers.split("\n").filter((/** @type {string} */ line) => line.trim()).map(callerIn);
    if (wanted.listen && !callers.length) throw new Problem({ status: 422, detail: "List who may call before you turn the listener on." });
    await call("PUT", "/receiving", { ...wanted, callers, rules: { thickest_mm, originals_only, with_words, without_words } });
    fill(byId("saved"), "Saved.");
    await showPeers();
  });
}

/** The systems that have been added, as a first draft of the list. */
async function knownCallers() {
  /** @type {Page<Peer>} */
  const { items } = await call("GET", "/peers");
  return items.flatMap(({ address: { ae_title, host } }) => (IP_ADDRESS.test(host ?? "") ? `${ae_title} ${host}` : [])).join("\n");
}

/** An AE title may hold spaces, so the address is the last word. @param {string} line @returns {Caller} */
function callerIn(line) {
  const [, ae_title = "", address = ""] = line.trim().match(/^(.*?)\s*(\S+)$/) ?? [];
  if (ae_title && IP_ADDRESS.test(address)) return { ae_title, address };
  throw new Problem({ status: 422, detail: `The caller "${line.trim()}" needs an AE title and then an IP address or network, such as "PACS 10.1.2.3". A host name will not do.` });
}

const draw = whenChanged((/** @type {Listener} */ { listening, fault, turned_away, turned_away_at }) => {
  const note = fault ?? (turned_away_at && `Last turned away, ${moment(turned_away_at)}: ${turned_away}`);
  fill(byId("listener"), listening ? tag("Listening", "good") : tag("Not listening", fault ? "bad" : ""), note && el("span", { className: "muted" }, note));
});

export async function showListener() {
  draw(await call("GET", "/receiving/listener"));
}
