/** @import {View} from '../dom.js' */
/** @import {Status} from '../types.js' */
import { h } from '../dom.js';
import { number, plural, size, zoneName } from '../format.js';
import { state } from '../state.js';
import { ailment, card, pill } from './parts.js';

/** The member that is pressed on the map. @param {Status} status @returns {View | undefined} */
export function memberPanel(status) {
  const { inspected } = state;
  const member = inspected && status[`${inspected.role}s`].find(({ label }) => label === inspected.label);
  if (!member) return undefined;
  const { load } = member;
  // Only proxies check a direct worker.
  const { tone, text } = ailment(member) ?? (member.platform?.direct ? { tone: 'quiet', text: 'listed' } : { tone: 'good', text: 'healthy' });
  const facts = [
    ['Zone', zoneName(member.zone)],
    ['Sets', member.sets?.join(', ')],
    ['Platform', member.platform?.kind],
    ['Address', member.address],
    ['Script', member.version > 0 && `v${member.version}`],
    ['Rejected', member.rejected],
    ['Slots', load && `${load.running} of ${load.slots}, ${load.queued} queued`],
    ['Waiting', member.waiting && plural(member.waiting, 'call')],
    ['Queue', member.queue && `${member.queue.queued} queued, ${member.queue.running} running`],
    ['CPU', load && `${number(load.cpu_percent)}%`],
    ['Memory', load && `${size(load.memory_used)} of ${size(load.memory)}`],
    ['Instances', Object.entries(load?.instances ?? {}).map(([name, count]) => `${name} × ${count}`).join(', ')],
    ['Refuses', Object.entries(load?.problems ?? {}).map(([name, why]) => `${name}: ${why}`).join('; ')],
  ];
  return card(member.label, pill(tone, text), h('dl.facts', null, facts.map(([name, value]) => !!value && [h('dt', null, name), h('dd', null, value)])));
}
