// Which of many things are shown, and in what order.

import { naturally } from './format.js';
import { state } from './state.js';

/** @param {string} filter @param {...string} texts @returns {boolean} */
export function matches(filter, ...texts) {
  return texts.some((text) => text.toLowerCase().includes(filter.trim().toLowerCase()));
}

/** @template T @typedef {{name: string, items: T[], number: number, from: number, count: number, size: number}} Page */

/** @template T @param {string} name @param {T[]} all @param {number} size @returns {Page<T>} */
export function pageOf(name, all, size) {
  const number = Math.max(0, Math.min(state.pages.get(name) ?? 0, Math.ceil(all.length / size) - 1));
  return { name, items: all.slice(number * size, (number + 1) * size), number, from: number * size, count: all.length, size };
}

/**
 * Sorts by urgency, the highest first, and then by name. Urgency has few steps, so that rows keep their places.
 * @template T @param {T[]} all @param {(one: T) => string} name @param {(one: T) => number} urgency @returns {T[]}
 */
export function urgentFirst(all, name, urgency) {
  return all.map((one) => ({ one, name: name(one), urgency: urgency(one) }))
    .sort((a, b) => b.urgency - a.urgency || naturally(a.name, b.name)).map(({ one }) => one);
}

/** @param {{calls: number, errors: number}} [rates] @returns {number} */
export function urgencyOf(rates) {
  return rates?.errors ? 2 : rates?.calls ? 1 : 0;
}

/** The tags that the filter leaves. A short list stays in the script's order. @returns {Page<string>} */
export function tagPage() {
  const short = 8;
  const matching = state.release.tags.filter((tag) => matches(state.filters.tags, tag));
  /** @param {string} tag */
  const urgency = (tag) => ({ fails: 9, waits: 6, moves: 3, runs: 0 })[state.verdicts?.tags.get(tag) ?? 'runs'] + urgencyOf(state.traffic.tags.get(tag));
  return pageOf('tags', state.release.tags.length > short ? urgentFirst(matching, (tag) => tag, urgency) : matching, 50);
}

/** Those of the page, and the chosen one. @returns {string[]} */
export function listedTags() {
  const { items } = tagPage();
  return state.tag && !items.includes(state.tag) ? [state.tag, ...items] : items;
}

/** The zones that have a gateway. A plan depends on where its call comes in. @returns {string[]} */
export function gatewayZones() {
  return [...new Set(state.status?.gateways.map((gateway) => gateway.zone))].sort(naturally);
}

/** @returns {string} */
export function gatewayZone() {
  const zones = gatewayZones();
  return zones.find((zone) => zone === state.gatewayZone) ?? zones[0] ?? '';
}

/** The version that is open, and the one that it is compared with. @returns {(import('./types.js').Entry | undefined)[]} */
export function comparedVersions() {
  const { history, openVersion, againstVersion, status } = state;
  const at = Math.max(0, history.findIndex(({ version }) => version === (openVersion || status?.version)));
  return [history[at], history.find(({ version }) => version === againstVersion) ?? history[at + 1]];
}
