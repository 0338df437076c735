// The part of the state that the address holds, so that it can be shared.

import { choose, state } from './state.js';

/** @param {string} view @param {Record<string, string | number | undefined>} [more] @returns {string} */
export function addressOf(view, more = {}) {
  const query = new URLSearchParams(Object.entries({ tag: state.tag, ...more }).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  return query.size ? `#${view}?${query}` : `#${view}`;
}

/** @returns {string} */
function ownAddress() {
  const { view, filters, openCall } = state;
  if (view === 'calls') return addressOf(view, { id: openCall?.id ?? filters.call, at: openCall?.time });
  return addressOf(view, view === 'versions' ? { version: state.openVersion, against: state.againstVersion } : {});
}

/** The address that the state was last in step with. @type {string | undefined} */
let followed;

/** @param {(view: string) => boolean} exists */
export function followAddress(exists) {
  followed = location.hash;
  const [view, text] = followed.slice(1).split('?');
  const query = new URLSearchParams(text);
  const id = query.get('id') ?? '';
  state.filters.call = id;
  choose({
    view: exists(view) ? view : 'map', tag: query.get('tag') ?? '', verdicts: undefined,
    callsPaused: false, onlyUnderWay: false, calls: [], openCall: id ? { id, time: query.get('at') ?? '' } : undefined,
    openVersion: Number(query.get('version')), againstVersion: Number(query.get('against')),
  });
}

/** A click changes the address a moment before its event comes, and must not be written over meanwhile. */
export function writeAddress() {
  if (location.hash !== followed || followed === ownAddress()) return;
  history.replaceState(null, '', ownAddress());
  followed = location.hash;
}
