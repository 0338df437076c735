/** @import {View} from '../dom.js' */
/** @import {Rollout, Status, Tally} from '../types.js' */
import { h } from '../dom.js';
import { number, plural, zoneName } from '../format.js';
import { card, meter, pill, table } from './parts.js';

/** @param {Status} status @returns {View | undefined} */
export function rolloutsCard({ rollouts }) {
  return rollouts && card('Rollouts', null, rollouts.map(describe));
}

/** @param {Rollout} rollout @returns {View} */
function describe({ function: name, revision, previous, step, steps, zones, awaits, abort }) {
  return h('div.rollout', { key: name, 'data-rollout': name },
    h('h3.chips', null, name, pill(abort ? 'bad' : 'accent', abort ? 'aborting' : `step ${step} of ${steps.length}`), h('code.soft', null, `${previous} → ${revision}`)),
    h('p.via', { class: abort && 'failing' }, abort ?? (awaits && `It waits for ${awaits}.`)),
    table(['Zone', 'Share of the new revision ', 'New, in this step ', 'Old, since the start '], zones.map((zone) => h('tr', { key: zone.name },
      h('th', { scope: 'row' }, zoneName(zone.name)),
      h('td.figure', null, `${number(zone.percent)}%`, meter(zone.percent / 100, 'accent')),
      tally(zone.new), tally(zone.old)))));
}

/** @param {Tally} tally @returns {View} */
function tally({ calls = 0, errors = 0 }) {
  return h('td.figure.tally', { class: errors > 0 && 'failing' }, plural(calls, 'call'), errors > 0 && `, ${errors} failed`);
}
