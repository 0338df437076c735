/** @import {View} from '../dom.js' */
/** @import {Status} from '../types.js' */
import { h } from '../dom.js';
import { date, naturally, number } from '../format.js';
import { pageOf } from '../lists.js';
import { state } from '../state.js';
import { card, note, pager, pill, some, table } from './parts.js';

/** @param {Status} status @returns {View} */
export function projectsView({ caller }) {
  const grants = new Map(Object.entries(state.release.projects ?? {}));
  const functions = Map.groupBy(state.release.functions, (f) => f.project);
  const traffic = new Map(state.traffic.functions.map((f) => [f.name, f]));
  const page = pageOf('projects', caller?.project ? [caller.project] : ['main', ...[...grants.keys()].sort(naturally)], 50);
  const rows = page.items.map((name) => {
    const [grant, own] = [grants.get(name), functions.get(name) ?? []];
    const last = state.history.find((entry) => (entry.project ?? 'main') === name);
    /** @param {'calls' | 'errors'} field */
    const sum = (field) => own.reduce((total, f) => total + (traffic.get(f.name)?.asked[field] ?? 0), 0);
    return h('tr', { key: name, 'data-project': name },
      h('th', { scope: 'row' }, name),
      h('td', null, grant ? h('div.chips', null, some(`grant ${name}`, grant.tags, 8, (tag) => pill('accent', tag)), grant.commands && pill('warn', 'commands')) : h('span.soft', null, 'everything'),
        grant?.calls && h('div.soft.small', null, `and may call ${grant.calls.join(', ')}`)),
      h('td.figure.functions', null, number(own.length)),
      h('td.figure.calls', null, number(sum('calls'))),
      h('td.figure.errors', { class: sum('errors') ? 'failing' : 'soft' }, number(sum('errors'))),
      h('td', null, last && [`v${last.version}, ${date(last.time)}`, h('div.soft', null, last.principal ?? last.author)]));
  });
  return card('Projects', null,
    table(['Name', 'May use', 'Functions ', 'Calls/s ', 'Errors/s ', 'Last applied'], rows),
    pager(page),
    caller?.project ? note('This token sees only its own project.') : !grants.size && note('The main project lists no team.'));
}
