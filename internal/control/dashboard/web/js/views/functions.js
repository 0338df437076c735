/** @import {Child} from '../dom.js' */
/** @import {Allocation, Definition, SLO, Status} from '../types.js' */
import { h } from '../dom.js';
import { duration, number } from '../format.js';
import { matches, pageOf, urgencyOf, urgentFirst } from '../lists.js';
import { state } from '../state.js';
import { card, filter, meter, note, pager, pill, table } from './parts.js';
import { rolloutsCard } from './rollouts.js';

const pageSize = 100;

/** @param {Status} status @returns {Child} */
export function functionsView(status) {
  const { functions, projects } = state.release;
  const traffic = new Map(state.traffic.functions.map((f) => [f.name, f]));
  const allocations = new Map(status.functions?.map((f) => [f.name, f]));
  const rollouts = new Map(status.rollouts?.map((rollout) => [rollout.function, rollout]));
  const instances = Map.groupBy(status.workers.flatMap((w) => Object.entries(w.load?.instances ?? {})), ([name]) => name);
  const problems = new Map(status.problem_details.filter(({ kind }) => kind === 'function' || kind === 'cannot_start').map(({ subject, text }) => [subject, text]));
  const matching = functions.filter((f) => matches(state.filters.functions, f.name, f.tag ?? '', f.project));
  /** A list that fits on one page keeps its order. @param {Definition} f */
  const urgency = ({ name }) => (matching.length <= pageSize ? 0 : problems.has(name) || rollouts.has(name) ? 3 : urgencyOf(traffic.get(name)));
  const page = pageOf('functions', urgentFirst(matching, (f) => f.name, urgency), pageSize);
  const slowest = Math.max(1, ...state.traffic.functions.map((f) => f.p95));
  const rows = page.items.map(({ name, kind, tag, slo, project, revision, steps }) => {
    const [seen, allocation, rollout] = [traffic.get(name), allocations.get(name), rollouts.get(name)];
    const ready = (instances.get(name) ?? []).reduce((sum, [, count]) => sum + count, 0);
    return h('tr', { key: name, 'data-function': name },
      h('th', { scope: 'row' }, name, projects && h('div.soft.small', null, project), h('div.problem', null, problems.get(name))),
      h('td.soft', null, kind, h('div.small', null, steps ? steps.map((step) => step.join(' + ')).join(' → ') : h('code.revision', null, rollout && `${rollout.previous} → `, revision))),
      h('td', null, tag && pill('accent', tag)),
      h('td.figure', null, kind === 'command' || kind === 'image' ? ready : '–', slo && allocation && h('span.soft', null, ` (wants ${allocation.wanted})`)),
      h('td.figure.calls', null, number(seen?.calls ?? 0)),
      h('td.figure.errors', { class: seen?.errors ? 'failing' : 'soft' }, number(seen?.errors ?? 0)),
      h('td.figure.median', null, seen ? duration(seen.p50) : '–'),
      h('td.figure.slow', null, seen ? [duration(seen.p95), meter(seen.p95 / slowest, 'accent')] : '–'),
      h('td', null, slo && objective(slo, allocation)));
  });
  return [
    rolloutsCard(status),
    card('Functions', filter('functions', 'Find a function or tag'),
      table(['Name', 'Kind and revision', 'Pinned to', 'Instances ', 'Calls/s ', 'Errors/s ', 'Median ', '95th percentile ', 'SLO'], rows),
      !rows.length && note(functions.length ? 'No function matches.' : 'No function has been applied yet.'),
      pager(page)),
  ];
}

/** @param {SLO} slo @param {Allocation} [allocation] @returns {Child} */
function objective({ wait, deadline, percentile }, allocation) {
  const met = allocation?.slo_met;
  return [
    met === undefined ? pill('quiet', 'no calls') : pill(100 * met >= percentile ? 'good' : 'bad', `${Math.floor(1000 * met) / 10}%`),
    h('span.soft', null, ` ${deadline ? 'end' : 'start'} within ${duration(deadline ?? wait ?? 0)}; the goal is ${percentile}%`),
  ];
}
