/** @import {Call, Comparison, Entry, Named, Plan, Release, Status, Traffic} from './types.js' */

/** All that the page shows. */
export const state = {
  /** @type {'connecting' | 'locked' | 'live' | 'lost'} */
  link: 'connecting',
  /** Why the link is lost, or else why a part of the last refresh failed. */
  trouble: '',
  /** @type {Date | undefined} */
  heard: undefined,

  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Release} */
  release: { version: -1, tags: [], functions: [] },
  /** @type {Traffic} */
  traffic: { flows: [], functions: [] },
  /** @type {{calls: number, errors: number, refused: number}[]} */
  trend: [],
  /** @type {Plan | undefined} */
  plan: undefined,
  /** @type {Comparison[]} */
  comparisons: [],
  /** @type {Call[]} */
  calls: [],
  /** @type {Entry[]} */
  history: [],
  /** @type {Pick<Release, 'version' | 'script'> | undefined} */
  earlier: undefined,

  view: 'map',
  /** Empty for all tags. */
  tag: '',
  /** @type {string | undefined} */
  gatewayZone: undefined,
  /** @type {Named | undefined} */
  inspected: undefined,
  /** @type {Map<string, 'full' | 'down'>} */
  supposedWorkers: new Map(),
  /** @type {Set<string>} */
  supposedControllers: new Set(),
  filters: { tags: '', workers: '', functions: '', proxies: '', call: '' },
  callsPaused: false,
  /** @type {string | undefined} */
  openCall: undefined,
  /** Zero for the one that is served. */
  openVersion: 0,
};

/** Tells main.js of a change: "draw" if the page has all that it needs, and "refresh" if it must ask. */
export const changes = new EventTarget();

/** @param {Partial<typeof state>} [values] */
export function show(values) {
  Object.assign(state, values);
  changes.dispatchEvent(new Event('draw'));
}

/** @param {Partial<typeof state>} [values] */
export function choose(values) {
  show(values);
  changes.dispatchEvent(new Event('refresh'));
}

/** @param {string} filter @param {...string} texts @returns {boolean} */
export function matches(filter, ...texts) {
  return texts.some((text) => text.toLowerCase().includes(filter.trim().toLowerCase()));
}

/** The tags that the filter leaves, as many as one request may ask about, and the chosen one. @returns {string[]} */
export function listedTags() {
  const listed = state.release.tags.filter((tag) => matches(state.filters.tags, tag)).slice(0, 50);
  return state.tag && !listed.includes(state.tag) ? [state.tag, ...listed] : listed;
}

/** The zones that have a gateway. A plan depends on where its call comes in. @returns {string[]} */
export function gatewayZones() {
  return [...new Set(state.status?.gateways.map((gateway) => gateway.zone))].sort();
}

/** @returns {string} */
export function gatewayZone() {
  const zones = gatewayZones();
  return zones.find((zone) => zone === state.gatewayZone) ?? zones[0] ?? '';
}
