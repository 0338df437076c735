// The server says where calls would go. This view only keeps the marks, and draws the answer.

/** @import {Child, View} from '../dom.js' */
/** @import {Comparison, Member, Outcome, Role, Status} from '../types.js' */
import { h } from '../dom.js';
import { plural, zoneName } from '../format.js';
import { gatewayZone } from '../lists.js';
import { choose, state } from '../state.js';
import { map } from './map.js';
import { card, note, pill, verdictPill } from './parts.js';
import { through, workerChips } from './plan.js';
import { tagList, tagsThat } from './tags.js';
import { nodeName } from './wires.js';

/** @param {Status} status @returns {View} */
export function whatIfView(status) {
  const chosen = state.comparisons.filter(({ tag }) => !state.tag || tag === state.tag);
  return h('div.board', null,
    tagList((tag) => {
      const verdict = state.verdicts?.tags.get(tag);
      return verdict && verdictPill(verdict);
    }),
    map(status, 'Mark what fails', {
      flows: [], otherFlows: [], choices: [(state.tag ? chosen[0]?.then.targets : state.verdicts?.targets) ?? []],
      supposed, pressed: (role, member) => supposed(role, member) !== undefined, press, zoneTool: (zone) => zoneTool(status, zone),
      legend: 'Press a worker to make it full, then down, then as it is. Press a controller or a gateway to take it down. The real system is not touched.',
    }),
    h('div.panels', null, card('Where calls would go', h('button.plain.clear', { onclick: () => choose({ marks: new Map() }), 'aria-disabled': !state.marks.size }, 'Clear marks'),
      h('div.outlook', { 'aria-live': 'polite' }, summary(), gateways()),
      h('div.answers', null, chosen.map(answer)),
      note('Every other worker is taken to be as healthy as it is now, and to meet its rule.'))));
}

/** It covers every tag, listed or not. @returns {Child} */
function summary() {
  /** @param {Parameters<typeof pill>[0]} tone @param {string} verb */
  const count = (tone, verb) => tagsThat(`${verb}s`) > 0 && pill(tone, `${tagsThat(`${verb}s`).toLocaleString('en')} would ${verb}`);
  return state.verdicts && h('p.chips.summary', null, h('span', null, `Of ${plural(state.verdicts.tags.size, 'tag')}:`),
    count('bad', 'fail'), count('warn', 'wait'), count('accent', 'move'), count('good', 'run'));
}

/** @returns {Child} */
function gateways() {
  const { verdicts, marks } = state;
  const lost = [...marks.values()].filter(({ role }) => role === 'gateway').map(({ label }) => label);
  if (verdicts?.no_gateway) return h('p.via.failing', null, 'No gateway is left, so no call comes in.');
  return verdicts && [
    lost.length > 0 && h('p.via.refusing', null, `Calls to ${lost.join(', ')} get no answer, unless a balancer sends them to another gateway.`),
    verdicts.entry !== gatewayZone() && h('p.via', null, `These answers are for a gateway in ${zoneName(verdicts.entry)}.`),
  ];
}

/** @param {Role} role @param {Member} member @returns {string | undefined} */
function supposed(role, { label }) {
  return state.marks.get(nodeName(role, label))?.as;
}

/** @param {Role} role @param {Member} member */
function press(role, member) {
  const was = supposed(role, member);
  mark(role, member, was === 'down' ? undefined : !was && role === 'worker' ? 'full' : 'down');
  choose();
}

/** @param {Role} role @param {Member} member @param {'full' | 'down' | undefined} as */
function mark(role, { label }, as) {
  if (as) state.marks.set(nodeName(role, label), { role, label, as });
  else state.marks.delete(nodeName(role, label));
  state.pages.delete('tags');
}

/** @param {Status} status @param {string} zone @returns {View} */
function zoneTool(status, zone) {
  /** A gateway with no zone may be anywhere. @type {Role[]} */
  const roles = zone ? ['worker', 'controller', 'gateway'] : ['worker', 'controller'];
  const members = roles.flatMap((role) => status[`${role}s`].filter((member) => member.zone === zone).map((member) => ({ role, member })));
  const lost = members.every(({ role, member }) => supposed(role, member) === 'down');
  const onclick = () => {
    for (const { role, member } of members) mark(role, member, lost ? undefined : 'down');
    choose();
  };
  return h('button.lose', { onclick, 'aria-pressed': lost }, 'Lose zone');
}

/** @param {Comparison} comparison @returns {View} */
function answer({ tag, now, then }) {
  const changed = JSON.stringify(now) !== JSON.stringify(then);
  return h('div.answer', { key: tag, 'data-answer': tag },
    h('h3', null, h('span.name', null, tag), verdictPill(then.verdict === 'runs' && changed ? 'moves' : then.verdict)),
    h('div.then', null, outcome(`then ${tag}`, then)),
    JSON.stringify(now.targets) !== JSON.stringify(then.targets) && h('div.now', null, h('h4', null, 'In place of'), outcome(`now ${tag}`, now)));
}

/** @param {string} name @param {Outcome} outcome @returns {Child} */
function outcome(name, { verdict, targets }) {
  if (!targets) return h('p.via', null, 'It reaches no permitted worker.');
  return [workerChips(name, targets), through(targets), verdict === 'waits' && h('p.via', null, 'It waits in the gateway for the first slot of any permitted worker.')];
}
