/** @import {View} from '../dom.js' */
/** @import {Status} from '../types.js' */
import { h } from '../dom.js';
import { naturally } from '../format.js';
import { pageOf } from '../lists.js';
import { card, note, pager, pill, table } from './parts.js';

/** @param {Status} status @returns {View} */
export function problemsView(status) {
  const page = pageOf('problems', status.problem_details.toSorted((a, b) => naturally(a.kind, b.kind) || naturally(a.text, b.text)), 100);
  const rows = page.items.map(({ kind, text }) => h('tr', { key: text, 'data-problem': kind }, h('td.tight', null, pill('warn', kind)), h('td.text', null, text)));
  return card('Problems', h('span.soft', null, 'As ', h('code', null, 'tappet status'), ' lists them'),
    rows.length ? table(['Kind', 'Problem'], rows) : note('There is none.'), pager(page));
}
