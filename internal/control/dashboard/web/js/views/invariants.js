/** @import {View} from '../dom.js' */
/** @import {Invariant, Status} from '../types.js' */
import { h } from '../dom.js';
import { card, note, pill, some, table } from './parts.js';

const tones = /** @type {const} */ ({ broken: 'bad', unknown: 'warn', holds: 'good' });
const marks = { broken: '×', unknown: '?', holds: '✓' };

/** @param {Status} status @param {Invariant['verdict']} verdict @returns {Invariant[]} */
export function withVerdict(status, verdict) {
  return (status.invariants ?? []).filter((invariant) => invariant.verdict === verdict);
}

/** @param {Status} status @returns {Invariant[]} */
function worstFirst(status) {
  return [...withVerdict(status, 'broken'), ...withVerdict(status, 'unknown'), ...withVerdict(status, 'holds')];
}

/** @param {Status} status @returns {View | undefined} */
export function invariantsPanel(status) {
  if (!status.invariants?.length) return undefined;
  return card('Invariants', null, some('invariants', worstFirst(status), 4, ({ name, verdict }) => h('p.promise', { class: tones[verdict] },
    h('span.mark', { role: 'img', 'aria-label': verdict }, marks[verdict]), name)));
}

/** @param {Status} status @returns {View} */
export function invariantsView(status) {
  if (!status.invariants?.length) return card('Invariants', null, note('This version states none. Write them in the project’s ', h('code', null, 'tests.yaml'), '.'));
  return card('Invariants', h('span.soft', null, 'On the live topology, over every combination of failures and load'),
    table(['Verdict', 'Invariant', 'Scenario'], worstFirst(status).map(({ name, verdict, scenario }) => h('tr', { key: name, 'data-verdict': verdict },
      h('td.tight', null, pill(tones[verdict], verdict)), h('th', { scope: 'row' }, name), h('td', null, scenario)))));
}
