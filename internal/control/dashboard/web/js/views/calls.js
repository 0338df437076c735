/** @import {Child, View} from '../dom.js' */
/** @import {Call, Offer} from '../types.js' */
import { h } from '../dom.js';
import { clock, duration } from '../format.js';
import { choose, show, state } from '../state.js';
import { card, filter, note, pill, some, table } from './parts.js';

/** @returns {View} */
export function callsView() {
  const { calls, callsPaused, filters } = state;
  const tools = [
    filter('call', 'Find a request id', () => choose({ callsPaused: false })),
    h('button.plain.pause', { onclick: () => choose({ callsPaused: !callsPaused, openCall: undefined }) }, callsPaused ? 'Resume' : 'Pause'),
  ];
  return card('Recent calls', tools,
    table(['Time', 'Function', 'Tag', 'Offers', 'Result', 'Took '], calls.map(rows), true),
    !calls.length && note(filters.call ? 'No worker remembers a call with that whole id.' : 'No call has been made lately.'));
}

/** @param {Call} call @returns {View[]} */
function rows(call) {
  const key = call.id || call.time;
  const open = state.openCall === key;
  const last = call.offers[call.offers.length - 1];
  const took = Math.max(...call.offers.map((offer) => 1e6 * (Date.parse(offer.time) - Date.parse(call.time)) + offer.took));
  // The list holds still for whoever is in it, or the row would be pushed off its end.
  const onfocus = () => state.callsPaused || show({ callsPaused: true });
  const onclick = () => show({ openCall: open ? undefined : key, callsPaused: true });
  const row = h('tr', { key, class: open && 'open' },
    h('td', null, h('button.disclose', { 'aria-expanded': open, onfocus, onclick }, clock(call.time))),
    h('th.tight', { scope: 'row' }, call.function),
    h('td', null, call.tag && pill('accent', call.tag)),
    h('td', null, h('div.chips.trail', null, some(call.offers.filter((offer) => offer.worker || offer.controller), 8, hop))),
    h('td', null, last.refused ? pill('quiet', 'under way') : result(last)),
    h('td.figure', null, !last.refused && duration(took)));
  return open ? [row, h('tr.detail', { key }, h('td', { colspan: 6 }, detail(call)))] : [row];
}

/** @param {Offer} offer @returns {View} */
function hop({ worker, controller, refused }) {
  return h('span.chip', { class: refused && 'passed' }, worker ?? controller, refused && h('em', null, refused));
}

/** @param {Offer} offer @returns {View} */
function result({ refused, outcome = '', status }) {
  if (refused) return pill('warn', `refused: ${refused}`);
  const tone = outcome === 'ok' ? 'good' : outcome === '4xx' || outcome === 'hung_up' ? 'warn' : 'bad';
  return pill(tone, [status, !outcome.endsWith('xx') && outcome].filter(Boolean).join(' '));
}

/** @param {Call} call @returns {Child} */
function detail(call) {
  return [
    h('p.soft', null, 'Request id ', h('code', null, call.id)),
    h('ol', null, call.offers.map((offer) => h('li', null,
      h('strong', null, offer.worker ?? offer.controller ?? 'The gateway'), ' ', result(offer), ' ',
      h('span.soft', null, [
        offer.function !== call.function && offer.function,
        offer.worker && offer.controller && `through ${offer.controller}`,
        offer.may_wait && 'with leave to wait',
        offer.waited && `waited ${duration(offer.waited)}`,
        `took ${duration(offer.took)}`,
      ].filter(Boolean).join(' · '))))),
  ];
}
