/** @import {View} from '../dom.js' */
/** @import {Member, Role, Status} from '../types.js' */
import { h } from '../dom.js';
import { rate } from '../format.js';
import { show, state } from '../state.js';
import { invariantsPanel } from './invariants.js';
import { map } from './map.js';
import { memberPanel } from './member.js';
import { meter, pill } from './parts.js';
import { planPanel } from './plan.js';
import { stats } from './stats.js';
import { tagList } from './tags.js';

/** @param {Status} status @returns {View[]} */
export function liveView(status) {
  const { tag, traffic, inspected } = state;
  const plan = tag && state.plan?.tag === tag ? state.plan : undefined;
  const flows = traffic.flows.filter((flow) => !tag || flow.tag === tag);
  /** @param {Role} role @param {Member} member */
  const pressed = (role, member) => inspected?.role === role && inspected.label === member.label;
  return [
    stats(status),
    h('div.board', null,
      h('div.panels', null, tagList(trafficOfTag), invariantsPanel(status)),
      map(status, 'Where calls go', {
        flows,
        entering: tag ? traffic.tags.get(tag) : traffic.total,
        otherFlows: traffic.flows.filter((flow) => tag && flow.tag !== tag),
        choices: plan?.choices.map((choice) => choice.targets),
        pressed,
        press: (role, member) => show({ inspected: pressed(role, member) ? undefined : { role, label: member.label } }),
        legend: [
          h('span.key.flow', null, tag ? 'this tag’s calls' : 'calls'),
          tag && h('span.key.planned', null, 'permitted, but idle'),
          tag && h('span.key.other', null, 'other tags'),
          h('span.slots', null, meter(0.6), 'slots in use'),
        ],
      }),
      h('div.panels', null, memberPanel(status), planPanel(plan, flows))),
  ];
}

/** @param {string} tag @returns {View[]} */
function trafficOfTag(tag) {
  const { total, tags } = state.traffic;
  const { calls = 0, errors = 0 } = (tag ? tags.get(tag) : total) ?? {};
  const hasNoWorker = state.verdicts?.tags.get(tag) === 'fails';
  return [
    hasNoWorker && !errors ? pill('bad', 'fails') : h('span.rate', { class: errors > 0 && 'failing' }, rate(calls), errors > 0 && ` · ${rate(errors)} fail`),
    meter(calls / (total.calls || 1), 'accent'),
  ];
}
