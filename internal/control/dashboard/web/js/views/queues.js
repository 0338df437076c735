/** @import {Child, View} from '../dom.js' */
/** @import {Queue, Status} from '../types.js' */
import { h } from '../dom.js';
import { clock, date, duration, naturally, number, size, zoneName } from '../format.js';
import { pageOf, urgentFirst } from '../lists.js';
import { state } from '../state.js';
import { card, meter, note, pager, pill, table } from './parts.js';

/** Gateways that share a queue each report all of it. @param {Status} status @returns {{labels: string[], zone: string, queue: Queue}[]} */
export function distinctQueues(status) {
  const having = status.gateways.flatMap(({ label, zone, queue }) => (queue ? [{ label, zone, queue }] : [])).sort((a, b) => naturally(a.label, b.label));
  return [...Map.groupBy(having, ({ label, zone, queue }) => (queue.shared ? `zone ${zone}` : `gateway ${label}`)).values()]
    .map((sharing) => ({ ...sharing[0], labels: sharing.map(({ label }) => label) }));
}

/** @param {Status} status @returns {Child} */
export function queuesView(status) {
  return [queues(status), triggers(status), badEnds()];
}

/** @param {Status} status @returns {View} */
function queues(status) {
  const rows = distinctQueues(status).map(({ labels, zone, queue }) => h('tr', { key: labels[0], 'data-queue': labels[0] },
    h('th', { scope: 'row' }, labels.join(', '), Object.entries(queue.blocked ?? {}).map(([name, why]) => h('div.problem', null, `Calls to ${name} wait: ${why}`))),
    h('td.soft', null, zoneName(zone)),
    h('td.figure.queued', null, number(queue.queued)),
    h('td.figure.running', null, number(queue.running)),
    h('td.figure', null, queue.oldest ? duration(queue.oldest) : '–'),
    h('td.figure', null, `${size(queue.bytes)} of ${size(queue.limit)}`, meter(queue.bytes / (queue.limit || 1)))));
  return card('Queues', null, rows.length ? table(['Gateway', 'Zone', 'Queued ', 'Running ', 'Longest wait ', 'Size '], rows) : note('No gateway has had an asynchronous call.'));
}

/** @param {Status} status @returns {View} */
function triggers(status) {
  const running = new Map(status.gateways.flatMap(({ label, queue }) => (queue?.triggers ?? []).map((trigger) => [trigger.name, { ...trigger, label }])));
  const page = pageOf('triggers', urgentFirst(state.release.triggers, (t) => t.name, (t) => Number(!running.has(t.name) || !!running.get(t.name)?.problem)), 50);
  const rows = page.items.map((trigger) => {
    const run = running.get(trigger.name);
    const verdict = !run ? pill('bad', 'no gateway runs it') : run.problem ? pill('bad', 'failing') : pill('good', run.next ? `next at ${isToday(run.next) ? clock(run.next) : date(run.next)}` : 'connected');
    return h('tr', { key: trigger.name, 'data-trigger': trigger.name },
      h('th', { scope: 'row' }, trigger.name, h('div.problem', null, run?.problem)),
      h('td', null, run && h('span.soft', null, `${run.kind} `), h('code', null, trigger.source)),
      h('td', null, trigger.function),
      h('td.soft', null, run?.label ?? zoneName(trigger.zone)),
      h('td', null, verdict),
      h('td.figure.fired', null, run ? number(run.fired) : '–'),
      h('td.figure', null, run ? number(run.skipped ?? 0) : '–'),
      h('td.figure', null, run?.lag ? duration(run.lag) : '–', !!run?.behind && `, ${number(run.behind)} behind`));
  });
  return card('Triggers', null, rows.length ? table(['Name', 'Source', 'Function', 'Gateway', 'State', 'Fired ', 'Skipped ', 'Lag '], rows) : note('This version has none.'), pager(page));
}

/** @param {string} time @returns {boolean} */
function isToday(time) {
  return new Date(time).toDateString() === new Date().toDateString();
}

/** @returns {View | undefined} */
function badEnds() {
  if (!state.badEnds) return undefined;
  const rows = (state.badEnds.calls ?? []).map((call) => h('tr', { key: call.id, 'data-ended': call.id },
    h('td.tight', null, date(call.accepted)),
    h('th.tight', { scope: 'row' }, call.function),
    h('td', null, pill(call.state === 'failed' ? 'bad' : 'warn', call.state)),
    h('td', null, call.message ?? `The function answered ${call.status}.`),
    h('td', null, h('code', null, call.id))));
  return card('Asynchronous calls that ended badly', h('span.soft', null, 'The newest 50, read every 15 s'),
    rows.length ? table(['Accepted', 'Function', 'State', 'Why', 'Id'], rows) : note('There is none.'),
    state.badEnds.silent && note(`No answer from ${state.badEnds.silent.join(', ')}.`));
}
