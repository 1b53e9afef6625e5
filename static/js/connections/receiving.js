/** The listener's settings and state, and the rules for what is kept. */

import { attempt } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, tag, whenChanged } from "../shared/dom.js";
import { moment } from "../shared/wording.js";
import { entered, show } from "./forms.js";

/** @typedef {{ae_title: string, address: string}} Caller */

export async function startReceiving() {
  const [form, { rules, callers, ...rest }] = [byId("receiving"), await call("GET", "/receiving")];
  const lines = callers.map((/** @type {Caller} */ { ae_title, address }) => `${ae_title} ${address.replace(/(?<=\.\d+)\/32$|\/128$/, "")}`);
  show(form, { ...rest, ...rules, callers: lines.join("\n") });
  form.oninput = () => fill(byId("saved"));
  form.onsubmit = attempt(async () => {
    const { thickest_mm, originals_only, with_words, without_words, ...wanted } = entered(form);
    const callers = wanted.callers.split("\n").filter((/** @type {string} */ line) => line.trim()).map(callerIn);
    await call("PUT", "/receiving", { ...wanted, callers, rules: { thickest_mm, originals_only, with_words, without_words } });
    fill(byId("saved"), "Saved.");
  });
}

/** An AE title may hold spaces, so the address is the last word. @param {string} line @returns {Caller} */
function callerIn(line) {
  const [, ae_title = "", address = ""] = line.trim().match(/^(.*?)\s*(\S+)$/) ?? [];
  return { ae_title, address };
}

const draw = whenChanged((/** @type {Listener} */ { listening, fault, turned_away, turned_away_at }) => {
  const note = fault ?? (turned_away_at && `Last turned away, ${moment(turned_away_at)}: ${turned_away}`);
  fill(byId("listener"), listening ? tag("Listening", "good") : tag("Not listening", fault ? "bad" : ""), note && el("span", { className: "muted" }, note));
});

export async function showListener() {
  draw(await call("GET", "/receiving/listener"));
}
