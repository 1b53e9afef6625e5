/** Telling the server that someone is at the screen, and hiding the page once the session has ended. */

import { call, isLocked, signInAddress } from "./api.js";
import { el } from "./dom.js";

/** @param {number} limitMs */
export function watchForIdleness(limitMs) {
  let [isActive, wasActive, confirmedAt] = [false, true, Date.now()];

  function report() {
    [wasActive, isActive] = [isActive, false];
    call(wasActive ? "POST" : "GET", "/session").then(
      () => (confirmedAt = Date.now()),
      (error) => ([401, 403].includes(error.status) || Date.now() - confirmedAt > limitMs) && lock(),
    );
  }

  function notice() {
    isActive = true;
    // Someone who has just come back may have only seconds left.
    if (!wasActive) report();
  }

  for (const kind of ["pointermove", "pointerdown", "keydown", "wheel"]) addEventListener(kind, notice, { capture: true, passive: true });
  setInterval(report, limitMs / 30);
}

/** The page stays loaded, so that an upload that is under way can end. */
function lock() {
  if (isLocked()) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close("");
  const link = el("a", { href: signInAddress(), className: "button primary centred" }, "Sign in again");
  document.body.append(el("div", { id: "locked", className: "card narrow", role: "alert" }, el("h1", {}, "Your session has ended"), link));
  document.body.classList.add("locked");
  for (const kind of ["keydown", "keyup"]) addEventListener(kind, (event) => event.stopImmediatePropagation(), true);
  link.focus();
}
