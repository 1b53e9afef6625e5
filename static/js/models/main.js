/** The models page. */

import { attempt, poll } from "../shared/alerts.js";
import { API, call } from "../shared/api.js";
import { byId, el, fill, table, whenChanged } from "../shared/dom.js";
import { counted, dotted, moment } from "../shared/wording.js";
import { acceptance } from "./acceptance.js";
import { modelCard } from "./card.js";
import { drawRuns } from "./runs.js";
import { runRequest, startSettings } from "./settings.js";

const isAdmin = document.body.dataset.role === "admin";

/** @param {string} path @param {() => object} body */
const post = (path, body = () => ({})) => attempt(() => call("POST", path, body()).then(refresh));

/** @param {Model} model @param {Promotion | undefined} standing */
function actions(model, standing) {
  const path = `/models/${model.id}`;
  const promote = model.obstacle
    ? el("button", { onclick: () => askForReason(model) }, "Promote anyway…")
    : el("button", { className: "primary", onclick: post(`${path}/promotion`) }, "Promote");
  return [
    el("a", { className: "button", href: `${API}${path}/file` }, "Export"),
    !model.active && el("button", { onclick: post(`${path}/comparisons`) }, model.comparison ? "Compare again" : "Compare"),
    !model.active && promote,
    model.active && standing?.model_id === model.id && el("button", { onclick: post("/rollback", () => ({ model_id: model.id })) }, `Roll back to model ${standing.replaced_id}`),
  ];
}

/** @param {Model} model */
function askForReason({ id, obstacle }) {
  const [dialog, form] = [byId("override"), byId("override").querySelector("form")];
  fill(byId("override-title"), `Promote model ${id} anyway?`);
  fill(byId("obstacle"), obstacle);
  form.reset();
  form.onsubmit = (/** @type {SubmitEvent} */ { submitter }) => {
    if (submitter?.id === "confirm-override") post(`/models/${id}/promotion`, () => ({ override: form.reason.value }))();
  };
  dialog.showModal();
}

const drawModels = whenChanged((/** @type {[Model[], Promotion[]]} */ [models, promotions]) => {
  const standing = promotions.find(({ rolled_back_at }) => !rolled_back_at);
  fill(byId("models"), ...models.map((model) => modelCard(model, isAdmin ? actions(model, standing) : [])));
  const rows = promotions.map(({ created_at, model_id, replaced_id, user_id, override, rolled_back_at }) => {
    const how = override ? `Overridden: ${override}` : user_id ? "On its verdict" : "Automatically, on its verdict";
    return [moment(created_at), `${replaced_id} → ${model_id}`, dotted(how, rolled_back_at && `rolled back ${moment(rolled_back_at)}`)];
  });
  byId("promotions").hidden = !rows.length;
  fill(byId("promotions"), el("h2", {}, "Promotions"), table(["When", "Model", "How"], rows));
});

async function refresh() {
  const [models, promotions, workers] = await Promise.all(["/models?limit=20", "/promotions?limit=50", "/workers"].map((path) => call("GET", path)));
  if (isAdmin) drawRuns((await call("GET", "/training-runs?limit=20")).items, ({ id }) => post(`/training-runs/${id}/cancellation`));
  drawModels([models.items, promotions.items]);
  byId("rescoring").hidden = !workers.rescoring;
  fill(byId("rescoring"), `Scoring unopened studies with the active model: ${counted(workers.rescoring, "series", "series")} to go.`);
}

if (isAdmin) {
  byId("train").onclick = post("/training-runs", runRequest);
  byId("import").onclick = () => byId("model-file").click();
  byId("model-file").onchange = post("/models", () => {
    const form = new FormData();
    form.append("file", byId("model-file").files[0]);
    byId("model-file").value = "";
    return form;
  });
  attempt(startSettings)();
}
attempt(async () => byId("acceptance").append(...acceptance((await call("GET", "/acceptance")).items)))();
poll(refresh, 1000);
