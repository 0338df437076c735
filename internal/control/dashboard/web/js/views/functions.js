/** @import {Child, View} from '../dom.js' */
/** @import {Allocation, SLO, Status} from '../types.js' */
import { h } from '../dom.js';
import { duration, number, plural } from '../format.js';
import { matches, state } from '../state.js';
import { card, filter, meter, note, pill, table } from './parts.js';

const mostRows = 200;

/** @param {Status} status @returns {View} */
export function functionsView(status) {
  const traffic = new Map(state.traffic.functions.map((f) => [f.name, f]));
  const allocations = new Map(status.functions?.map((f) => [f.name, f]));
  const instances = Map.groupBy(status.workers.flatMap((w) => Object.entries(w.load?.instances ?? {})), ([name]) => name);
  const problems = new Map(status.workers.flatMap((w) => Object.entries(w.load?.problems ?? {}).map(([name, why]) => [name, `on ${w.label}: ${why}`])));
  const listed = state.release.functions.filter((f) => matches(state.filters.functions, f.name, f.tag ?? ''));
  // The busy ones must not be among those that are left out.
  if (listed.length > mostRows) listed.sort((a, b) => Number(traffic.has(b.name)) - Number(traffic.has(a.name)));
  const slowest = Math.max(1, ...state.traffic.functions.map((f) => f.p95));
  const rows = listed.slice(0, mostRows).map(({ name, kind, tag, slo }) => {
    const [seen, allocation] = [traffic.get(name), allocations.get(name)];
    const ready = (instances.get(name) ?? []).reduce((sum, [, count]) => sum + count, 0);
    return h('tr', { key: name, 'data-function': name },
      h('th', { scope: 'row' }, name, h('div.problem', null, allocation?.problem ?? problems.get(name))),
      h('td.soft', null, kind),
      h('td', null, tag && pill('accent', tag)),
      h('td.figure', null, kind === 'command' || kind === 'image' ? ready : '–', allocation && h('span.soft', null, ` (wants ${allocation.wanted})`)),
      h('td.figure', null, number(seen?.calls ?? 0)),
      h('td.figure', { class: seen?.errors ? 'failing' : 'soft' }, number(seen?.errors ?? 0)),
      h('td.figure', null, seen ? duration(seen.p50) : '–'),
      h('td.figure', null, seen ? [duration(seen.p95), meter(seen.p95 / slowest, 'accent')] : '–'),
      h('td', null, slo && objective(slo, allocation)));
  });
  return card('Functions', filter('functions', 'Find a function or tag'),
    table(['Name', 'Kind', 'Pinned to', 'Instances ', 'Calls/s ', 'Errors/s ', 'Median ', '95th percentile ', 'SLO'], rows),
    !rows.length && note(state.release.functions.length ? 'No function matches.' : 'No function has been applied yet.'),
    listed.length > mostRows && note(`Search to see the ${plural(listed.length - mostRows, 'other')}.`));
}

/** @param {SLO} slo @param {Allocation} [allocation] @returns {Child} */
function objective({ wait, deadline, percentile }, allocation) {
  const met = allocation?.slo_met;
  return [
    met === undefined ? pill('quiet', 'no calls') : pill(100 * met >= percentile ? 'good' : 'bad', `${Math.floor(1000 * met) / 10}%`),
    h('span.soft', null, ` ${deadline ? 'end' : 'start'} within ${duration(deadline ?? wait ?? 0)}; the goal is ${percentile}%`),
  ];
}
