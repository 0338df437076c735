/** @import {Child, View} from '../dom.js' */
/** @import {Status} from '../types.js' */
/** @import {Tone} from './parts.js' */
import { h } from '../dom.js';
import { total } from '../flows.js';
import { number } from '../format.js';
import { state } from '../state.js';
import { withVerdict } from './invariants.js';
import { pill } from './parts.js';

/** @param {Status} status @returns {View} */
export function stats(status) {
  const now = total(state.traffic.flows);
  const healthy = status.workers.filter((worker) => worker.healthy).length;
  const unwell = status.workers.length - healthy;
  return h('dl.stats', null,
    stat('Calls', number(now.calls), 'a second', sparkline('calls', 'accent')),
    stat('Refused offers', number(now.refused), 'a second', sparkline('refused', 'warn')),
    stat('Errors', number(now.errors), 'a second', sparkline('errors', now.errors ? 'bad' : 'quiet')),
    stat('Workers', number(healthy), `of ${status.workers.length}`, unwell ? pill('bad', `${unwell} down`) : healthy > 0 && pill('good', 'healthy')),
    stat('Script', `v${status.version}`, '', status.settled ? pill('good', 'rolled out') : pill('warn', 'rolling out')),
    invariants(status));
}

/** @param {Status} status @returns {View} */
function invariants(status) {
  const all = status.invariants?.length ?? 0;
  const [holding, broken] = [withVerdict(status, 'holds').length, withVerdict(status, 'broken').length];
  if (!all) return stat('Invariants', '–', 'none stated');
  const verdict = broken ? pill('bad', `${broken} broken`) : holding < all ? pill('warn', `${all - holding} unknown`) : pill('good', 'hold');
  return stat('Invariants', number(holding), `of ${all}`, verdict);
}

/** @param {string} name @param {string} value @param {string} unit @param {Child} [extra] @returns {View} */
function stat(name, value, unit, extra) {
  return h('div.stat', { 'data-stat': name }, h('dt', null, name), h('dd', null, h('strong', null, value), h('span.unit', null, unit), extra));
}

/** @param {'calls' | 'errors' | 'refused'} field @param {Tone} tone @returns {View} */
function sparkline(field, tone) {
  const values = state.trend.map((rates) => rates[field]);
  const top = Math.max(...values, 1);
  const last = values.length - 1;
  const line = values.map((value, i) => `${(100 * i) / last},${29 - (27 * value) / top}`).join(' ');
  return h('svg.spark', { class: tone, viewBox: '0 0 100 30', preserveAspectRatio: 'none', 'aria-hidden': true },
    values.length > 1 && [h('polygon', { points: `0,30 ${line} 100,30` }), h('polyline', { points: line })]);
}
