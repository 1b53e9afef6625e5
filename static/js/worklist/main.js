/** The worklist. Reloading and going back keep the place, which lives in the address and the tab's history. */

import { attempt, poll } from "../shared/alerts.js";
import { call } from "../shared/api.js";
import { byId, el, fill, whenChanged } from "../shared/dom.js";
import { studiesWithUnsentSteps } from "../shared/outbox.js";
import { counted } from "../shared/wording.js";
import { assign, isAdmin, startModeChoice } from "./assigning.js";
import { watchForFiles } from "./dropping.js";
import { importFiles, loadDemo } from "./imports.js";
import { studyRow } from "./rows.js";
import { showTroubles } from "./troubles.js";

const PAGE_SIZE = 25;
const COUNTED_AHEAD = 500;
const FILTERS = ["q", "mine", "read_state", "status"];
const NEWEST_FIRST = ["received", "date"];
// What is searched for is a patient's name, and addresses end up in the browser's history and proxies' logs.
const IN_ADDRESS = ["mine", "read_state", "status", "sort", "order", "offset"];

/** @param {URLSearchParams} all */
const forAddress = (all) => new URLSearchParams([...all].filter(([name]) => IN_ADDRESS.includes(name)));

const query = forAddress(new URLSearchParams(location.search));
if (history.state?.q) query.set("q", history.state.q);
/** @type {HTMLFormElement} */
const form = byId("filters");
const headings = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("th[data-sort]"));

const offset = () => Number(query.get("offset") ?? 0);
const sorting = () => ({ sort: query.get("sort") ?? "received", order: query.get("order") ?? "desc" });

const drawRows = whenChanged((/** @type {Study[]} */ studies) => {
  fill(byId("studies"), ...studies.map((study) => studyRow(study, isAdmin ? attempt(() => assign(study, refresh)) : null)));
});

async function refresh() {
  const [asked, most] = [query.toString(), offset() + COUNTED_AHEAD];
  /** @type {Page<Study>} */
  const { items, total } = await call("GET", `/studies?${asked}&limit=${PAGE_SIZE}&count_to=${most + 1}`);
  if (asked !== query.toString()) return;
  if (!items.length && offset() > 0) return change({ offset: "" });

  const isNewSite = total === 0 && !FILTERS.some((name) => query.has(name));
  byId("welcome").hidden = !isNewSite;
  byId("list").hidden = isNewSite;
  drawRows(items);
  const range = `${offset() + 1}–${offset() + items.length} of ${total > most ? "more than " : ""}${counted(Math.min(total, most), "study", "studies")}`;
  fill(byId("range"), total ? range : "No study matches.");
  byId("previous-page").disabled = offset() === 0;
  byId("next-page").disabled = offset() + items.length >= total;
  const { sort, order } = sorting();
  for (const heading of headings) heading.ariaSort = heading.dataset.sort === sort ? `${order}ending` : null;
  byId("mark-next").ariaPressed = String(sort === "disagreement");
  byId("why-these").hidden = sort !== "disagreement";

  const waiting = items.some(({ status }) => status === "queued" || status === "analysing");
  byId("no-worker").hidden = !waiting || (await call("GET", "/workers")).alive;
  if (isAdmin) await showTroubles();
}

/** @param {Record<string, string>} values An empty one is removed. @returns {Promise<unknown>} */
function change(values) {
  for (const [name, value] of Object.entries({ offset: "", ...values })) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const address = forAddress(query);
  history.replaceState({ q: query.get("q") }, "", address.size ? `?${address}` : location.pathname);
  return attempt(refresh)();
}

for (const name of FILTERS) {
  form[name].value = query.get(name) ?? "";
  form[name].addEventListener("input", () => change({ [name]: form[name].value }));
}
form.addEventListener("submit", (event) => event.preventDefault());

for (const heading of headings) {
  heading.addEventListener("click", () => {
    const sort = heading.dataset.sort ?? "";
    const descending = sort === sorting().sort ? sorting().order === "asc" : NEWEST_FIRST.includes(sort);
    change({ sort, order: descending ? "desc" : "asc" });
  });
}
byId("mark-next").onclick = () => {
  const isOn = sorting().sort === "disagreement";
  form.read_state.value = isOn ? "" : "unread";
  change({ sort: isOn ? "" : "disagreement", order: "", read_state: form.read_state.value });
};
byId("previous-page").onclick = () => change({ offset: String(Math.max(0, offset() - PAGE_SIZE)) });
byId("next-page").onclick = () => change({ offset: String(offset() + PAGE_SIZE) });

byId("load-demo").onclick = attempt(async () => {
  byId("load-demo").disabled = true;
  await loadDemo();
  byId("load-demo").disabled = false;
  await refresh();
});
watchForFiles((files) => importFiles(files).then(() => attempt(refresh)()));
const unsent = [...studiesWithUnsentSteps()].map((id) => el("a", { href: `/studies/${id}` }, `Open study ${id} to send them.`));
fill(byId("unsent"), ...unsent.map((link) => el("p", { className: "notice bad" }, "This browser holds changes of yours that are not saved. ", link)));
byId("all-read").hidden = location.search !== "?done";
if (isAdmin) attempt(startModeChoice)();
poll(refresh);
