import { attempt } from "./alerts.js";
import { call } from "./api.js";
import { byId } from "./dom.js";
import { watchForIdleness } from "./idleness.js";

watchForIdleness(60_000 * Number(document.body.dataset.idleMinutes));

byId("sign-out")?.addEventListener(
  "click",
  attempt(async () => {
    await call("DELETE", "/session");
    location.assign("/sign-in");
  }),
);
