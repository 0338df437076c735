/** @import {Call, Comparison, Entry, Named, Plan, QueuedCalls, Rates, Release, Status, Traffic, Verdicts, Version} from './types.js' */

/** All that the page shows. */
export const state = {
  /** @type {'connecting' | 'locked' | 'live' | 'lost'} */
  link: 'connecting',
  /** Why the link is lost or locked, or else why a part of the last refresh failed. */
  trouble: '',
  /** @type {Date | undefined} */
  heard: undefined,

  /** @type {Status | undefined} */
  status: undefined,
  /** @type {Release} */
  release: { version: -1, tags: [], functions: [], triggers: [], invariants: [] },
  /** @type {Traffic} */
  traffic: { total: { calls: 0, errors: 0, refused: 0 }, tags: new Map(), flows: [], functions: [] },
  /** @type {Rates[]} */
  trend: [],
  /** @type {Plan | undefined} */
  plan: undefined,
  /** For every tag: under the marks in What if, and elsewhere as things are. @type {Verdicts | undefined} */
  verdicts: undefined,
  /** For the tags that are listed. @type {Comparison[]} */
  comparisons: [],
  /** @type {Call[]} */
  calls: [],
  /** @type {QueuedCalls | undefined} */
  badEnds: undefined,
  /** @type {Entry[]} */
  history: [],
  /** @type {Version | undefined} */
  version: undefined,

  view: 'map',
  /** Empty for all tags. */
  tag: '',
  /** @type {string | undefined} */
  gatewayZone: undefined,
  /** @type {Named | undefined} */
  inspected: undefined,
  /** By the names of the map's nodes. @type {Map<string, Named & {as: 'full' | 'down'}>} */
  marks: new Map(),
  filters: { tags: '', workers: '', functions: '', proxies: '', call: '' },
  /** The page that each long list is at. @type {Map<string, number>} */
  pages: new Map(),
  /** The lists that have been asked to show all. @type {Set<string>} */
  expanded: new Set(),
  callsPaused: false,
  onlyUnderWay: false,
  /** @type {Pick<Call, 'id' | 'time'> | undefined} */
  openCall: undefined,
  /** Zero for the one that is served. */
  openVersion: 0,
  /** Zero for the one before it. */
  againstVersion: 0,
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
