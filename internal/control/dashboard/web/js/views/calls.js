/** @import {Child, View} from '../dom.js' */
/** @import {Call, Offer} from '../types.js' */
import { addressOf } from '../address.js';
import { h } from '../dom.js';
import { clock, duration } from '../format.js';
import { choose, show, state } from '../state.js';
import { card, filter, note, pill, some, table } from './parts.js';

/** @returns {View} */
export function callsView() {
  const { calls, callsPaused, onlyUnderWay, filters } = state;
  const afresh = { callsPaused: false, openCall: undefined };
  const tools = [
    filter('call', 'Find a request id', () => choose(afresh)),
    h('button.plain.under-way', { 'aria-pressed': onlyUnderWay, onclick: () => choose({ ...afresh, onlyUnderWay: !onlyUnderWay }) }, 'Under way'),
    h('button.plain.pause', { onclick: () => choose({ ...afresh, callsPaused: !callsPaused }) }, callsPaused ? 'Resume' : 'Pause'),
  ];
  const open = openCall();
  const none = onlyUnderWay ? 'No call is waiting or running.' : filters.call ? 'Nobody remembers a call with that whole id.' : 'No call has been made lately.';
  return card('Recent calls', tools,
    table(['Time', 'Function', 'Tag', 'Offers', 'Result', 'Took '], calls.map((call) => rows(call, call === open)), true),
    !calls.length && note(none));
}

/** Several calls may share an id, and a call's time can shift as more is learned of it. @returns {Call | undefined} */
function openCall() {
  const { calls, openCall: wanted } = state;
  /** @param {Call} call */
  const distance = (call) => (call.time === wanted?.time ? -1 : Math.abs(Date.parse(call.time) - Date.parse(wanted?.time ?? '')));
  return calls.filter((call) => call.id === wanted?.id).sort((a, b) => distance(a) - distance(b) || 0)[0];
}

/** @param {Call} call @param {boolean} open @returns {View[]} */
function rows(call, open) {
  const { id, time, offers, skipped = [] } = call;
  const key = `${id} ${time}`;
  // The list holds still for whoever is in it, or the row would be pushed off its end. One id's calls stay as they are.
  const callsPaused = !state.filters.call;
  const onfocus = () => state.callsPaused || show({ callsPaused });
  const onclick = () => show({ openCall: open ? undefined : { id, time }, callsPaused });
  const hops = [
    ...skipped.map(({ label, why }) => ({ label, why })),
    ...offers.flatMap(({ worker, controller, refused }) => (worker || controller ? [{ label: worker ?? controller, why: refused }] : [])),
  ];
  const row = h('tr', { key, class: open && 'open', 'data-call': id },
    h('td', null, h('button.disclose', { 'aria-expanded': open, onfocus, onclick }, clock(time))),
    h('th.tight', { scope: 'row' }, call.function),
    h('td', null, call.asked_tag ? pill('bad', call.asked_tag) : call.tag && pill('accent', call.tag)),
    h('td', null, h('div.chips.trail', null, some(key, hops, 8, ({ label, why }) => h('span.chip', { class: why && 'passed' }, label, why && h('em', null, why))))),
    h('td.result', null, result(call)),
    h('td.figure', null, duration(call.took)));
  return open ? [row, h('tr.detail', { key }, h('td', { colspan: 6 }, detail(call)))] : [row];
}

/** The outcomes that are no failure, with their tones and words. @type {Map<string, [Parameters<typeof pill>[0], string]>} */
const plainOutcomes = new Map([
  ['ok', ['good', 'ok']], ['4xx', ['warn', '']], ['hung_up', ['warn', 'caller hung up']], ['running', ['accent', 'running']],
  ['waiting', ['warn', 'waiting']], ['requeued', ['quiet', 'back in the queue']], ['unrecorded', ['quiet', 'no record of its end']],
]);

/** @param {Pick<Offer, 'refused' | 'outcome' | 'status'>} answer @returns {View} */
function result({ refused, outcome = '', status }) {
  if (refused) return pill('warn', `refused: ${refused}`);
  const [tone, words] = plainOutcomes.get(outcome) ?? ['bad', outcome === '5xx' ? '' : outcome];
  return pill(tone, [status, words].filter(Boolean).join(' '));
}

/** @param {Call} call @returns {Child} */
function detail(call) {
  return [
    h('p.soft', null, 'Request id ', h('code', null, call.id), ' · ', h('a', { href: addressOf('calls', { id: call.id, at: call.time }) }, 'Link to this call')),
    h('ol', null,
      call.skipped?.map(({ role, label, why }) => h('li', null, h('strong', null, label), ' ', pill('quiet', why), ' ', h('span.soft', null, `so this ${role} got no offer`))),
      call.offers.map((offer) => h('li', null,
        h('strong', null, offer.worker ?? offer.controller ?? offer.proxy ?? 'The gateway'), ' ', result(offer), ' ',
        h('span.soft', null, [
          offer.function !== call.function && offer.function,
          offer.revision && `revision ${offer.revision}`,
          offer.worker && offer.controller && `through ${offer.controller}`,
          offer.worker && offer.held && `after ${duration(offer.held)} in the waiting room`,
          offer.may_wait && 'allowed to queue',
          offer.waited && `waited ${duration(offer.waited)}`,
          `took ${duration(offer.took)}`,
        ].filter(Boolean).join(' · '))))),
  ];
}
