/** @import {Child, View} from '../dom.js' */
/** @import {Status} from '../types.js' */
/** @import {Tone} from './parts.js' */
import { h } from '../dom.js';
import { number } from '../format.js';
import { state } from '../state.js';
import { withVerdict } from './invariants.js';
import { pill } from './parts.js';
import { distinctQueues } from './queues.js';
import { tagsThat } from './tags.js';

/** @param {Status} status @returns {View} */
export function stats(status) {
  const now = state.traffic.total;
  return h('dl.stats', null,
    stat('Calls', number(now.calls), 'a second', sparkline('calls', 'accent')),
    stat('Refused offers', number(now.refused), 'a second', sparkline('refused', 'warn')),
    stat('Errors', number(now.errors), 'a second', sparkline('errors', now.errors ? 'bad' : 'quiet')),
    waiting(status),
    workers(status),
    tags(),
    stat('Version', `v${status.version}`, '', status.settled ? pill('good', 'served') : pill('warn', 'on its way')),
    invariants(status));
}

/** @param {Status} status @returns {View} */
function waiting(status) {
  const queued = distinctQueues(status).reduce((sum, { queue }) => sum + queue.queued, 0);
  return stat('Waiting', number(status.gateways.reduce((sum, gateway) => sum + (gateway.waiting ?? 0), 0)), 'for a slot', queued > 0 && pill('quiet', `${number(queued)} queued`));
}

/** @param {Status} status @returns {View} */
function workers(status) {
  const all = status.workers.length;
  const drained = status.workers.filter((worker) => worker.draining).length;
  const down = status.workers.filter((worker) => !worker.draining && !worker.healthy).length;
  return stat('Workers', number(all - drained - down), `of ${number(all)}`,
    [down > 0 && pill('bad', `${down} down`), drained > 0 && pill('warn', `${drained} drained`), all > 0 && !down && !drained && pill('good', 'take calls')]);
}

/** @returns {View} */
function tags() {
  const [all, failing] = [state.verdicts?.tags.size, tagsThat('fails')];
  if (!all) return stat('Tags', '–', '');
  return stat('Tags', number(all - failing), `of ${number(all)}`, failing ? pill('bad', `${number(failing)} failing`) : pill('good', 'can run'));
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
