/** Showing what went wrong, at the top of the page. */

import { Problem, signInAddress } from "./api.js";
import { byId, el, fill } from "./dom.js";

/** @param {unknown} error */
export function showProblem(error) {
  if (!(error instanceof Problem)) throw error;
  const ended = ["Your session has ended. ", el("a", { href: signInAddress() }, "Sign in again")];
  fill(byId("alert"), ...(error.status === 401 ? ended : [error.message]));
  byId("alert").hidden = false;
}

export function clearProblem() {
  byId("alert").hidden = true;
}

/** An event handler that runs `action` and shows its refusal. @param {() => Promise<unknown>} action */
export function attempt(action) {
  return (/** @type {Event | void} */ event) => {
    event?.preventDefault();
    clearProblem();
    return action().catch(showProblem);
  };
}

/**
 * Runs `refresh` now, and then every so often while the page is in view.
 * @param {() => Promise<unknown>} refresh
 * @param {number | (() => number)} everyMs
 */
export async function poll(refresh, everyMs = 1500) {
  let failing = false;
  for (;;) {
    try {
      await refresh();
      if (failing) clearProblem();
      failing = false;
    } catch (error) {
      failing = true;
      showProblem(error);
    }
    await new Promise((wake) => setTimeout(wake, typeof everyMs === "number" ? everyMs : everyMs()));
    if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  }
}
