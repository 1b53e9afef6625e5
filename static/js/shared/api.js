/** Calling the REST API with the page's session. */

export const API = "/api/v1";
export const UNREACHABLE = "The server cannot be reached.";

/** A refusal, or no answer at all: then `status` is 0. */
export class Problem extends Error {
  /** @param {{status: number, detail: string, skipped?: Skipped[]}} details */
  constructor({ status, detail, skipped }) {
    super(detail);
    this.status = status;
    this.skipped = skipped ?? [];
  }
}

/** A page whose session has ended asks for nothing more: someone else may have signed in meanwhile. */
export const isLocked = () => document.body.classList.contains("locked");

export const signInAddress = () => `/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`;

export function csrfToken() {
  return document.querySelector('meta[name="csrf-token"]')?.getAttribute("content") ?? "";
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  if (isLocked()) throw new Problem({ status: 401, detail: "Your session has ended." });
  const isForm = body instanceof FormData;
  const headers = { "X-CSRF-Token": csrfToken(), ...(isForm ? {} : { "Content-Type": "application/json" }) };
  let response, answer;
  try {
    response = await fetch(API + path, { method, headers, body: isForm ? body : JSON.stringify(body) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new Problem({ status: 0, detail: UNREACHABLE });
  }
  if (!response.ok) throw new Problem(answer);
  return answer;
}
