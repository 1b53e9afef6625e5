/** Telling the server that someone is at the screen, and hiding the page once the session has ended. */

import { Problem, call } from "./api.js";
import { el } from "./dom.js";

/** @param {number} limitMs */
export function watchForIdleness(limitMs) {
  const everyMs = limitMs / 30;
  let isActive = false;
  for (const kind of ["pointermove", "pointerdown", "keydown", "wheel"]) {
    addEventListener(kind, () => (isActive = true), { capture: true, passive: true });
  }
  setInterval(() => {
    const method = isActive ? "POST" : "GET";
    isActive = false;
    call(method, "/session").catch((error) => error instanceof Problem && error.status === 401 && lock());
  }, everyMs);
}

/** The page stays loaded, so that an upload that is under way can end. */
function lock() {
  if (document.body.classList.contains("locked")) return;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close("");
  const href = `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`;
  const link = el("a", { href, className: "button primary centred" }, "Sign in again");
  document.body.append(el("div", { id: "locked", className: "card narrow", role: "alert" }, el("h1", {}, "Your session has ended"), link));
  document.body.classList.add("locked");
  for (const kind of ["keydown", "keyup"]) addEventListener(kind, (event) => event.stopImmediatePropagation(), true);
  link.focus();
}
