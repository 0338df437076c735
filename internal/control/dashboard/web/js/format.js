/** @param {number} value @returns {string} */
export function number(value) {
  return value.toLocaleString('en', { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 });
}

/** @param {number} perSecond @returns {string} */
export function rate(perSecond) {
  return `${number(perSecond)}/s`;
}

/** @param {number} nanoseconds @returns {string} */
export function duration(nanoseconds) {
  if (nanoseconds >= 7200e9) return `${number(nanoseconds / 3600e9)} h`;
  if (nanoseconds >= 120e9) return `${number(nanoseconds / 60e9)} min`;
  return nanoseconds < 1e9 ? `${number(nanoseconds / 1e6)} ms` : `${number(nanoseconds / 1e9)} s`;
}

/** @param {number} bytes @returns {string} */
export function size(bytes) {
  return bytes < 2 ** 30 ? `${number(bytes / 2 ** 20)} MiB` : `${number(bytes / 2 ** 30)} GiB`;
}

/** @param {number} count @param {string} noun @returns {string} */
export function plural(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string | Date} time @returns {string} */
export function clock(time) {
  return new Date(time).toLocaleTimeString('en-GB');
}

/** @param {string} time @returns {string} */
export function date(time) {
  return new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
}

/** @param {string} zone @returns {string} */
export function zoneName(zone) {
  return zone || 'no zone';
}

/** Puts edge-2 before edge-10. @type {(a: string, b: string) => number} */
export const naturally = new Intl.Collator('en', { numeric: true }).compare;
