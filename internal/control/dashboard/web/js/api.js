// The admin API. The token lasts as long as the tab, and is only ever sent in a header.

const patience = 8000;

/** An answer other than 200. Any other error means that there was no answer. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @returns {string} */
export function token() {
  return sessionStorage.getItem('token') ?? '';
}

/** @param {string} text */
export function setToken(text) {
  sessionStorage.setItem('token', text.trim());
}

/**
 * @param {string} path below /v1/
 * @param {AbortSignal} signal
 * @param {object} [body] makes it a POST
 * @returns {Promise<any>}
 */
export async function ask(path, signal, body) {
  const headers = new Headers({ 'Content-Type': 'application/json' });
  // A header takes bytes, and the token's file is UTF-8.
  if (token()) headers.set('Authorization', `Bearer ${String.fromCharCode(...new TextEncoder().encode(token()))}`);
  const response = await fetch(`v1/${path}`, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers,
    cache: 'no-store',
    signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]),
  });
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => ({}));
  throw new Refusal(response.status, failure.message ?? `HTTP status ${response.status}`);
}
