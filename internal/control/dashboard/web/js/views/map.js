// Gateways, then a band for each zone with its controllers and workers. Past a few workers, each is a small cell.

/** @import {Child, View} from '../dom.js' */
/** @import {Flow, Member, Rates, Role, Status, Target} from '../types.js' */
import { h } from '../dom.js';
import { totalsBy } from '../flows.js';
import { naturally, number, plural, rate, zoneName } from '../format.js';
import { matches } from '../lists.js';
import { state } from '../state.js';
import { ailment, card, filter, meter, note, pill } from './parts.js';
import { nodeName, wires } from './wires.js';

const mostCards = 16;

/**
 * What to show on the map.
 * @typedef {object} Scene
 * @property {Target[][]} [choices] what lights up, in order; without it nothing is dimmed
 * @property {Flow[]} flows the traffic to bring out
 * @property {Flow[]} otherFlows
 * @property {Rates} [entering] what comes in at the gateways
 * @property {(role: Role, member: Member) => void} press
 * @property {(role: Role, member: Member) => boolean} pressed
 * @property {(role: Role, member: Member) => string | undefined} [supposed]
 * @property {(zone: string) => Child} [zoneTool]
 * @property {Child} legend
 */

/** @typedef {Scene & {dense: boolean, ranks: Map<string, number>, rates: (role: Role, label: string) => Rates}} Drawing */

/** @param {Status} status @param {string} title @param {Scene} scene @returns {View} */
export function map(status, title, scene) {
  const workers = byLabel(status.workers.filter((w) => matches(state.filters.workers, w.label, w.zone, ...(w.sets ?? []))));
  // Workers do not know which gateway a call came by, so only a lone one has a figure.
  const gateway = () => (status.gateways.length === 1 && scene.entering) || { calls: 0, errors: 0, refused: 0 };
  const totals = { worker: totalsBy(scene.flows, 'worker'), controller: totalsBy(scene.flows, 'controller'), gateway };
  /** @type {Drawing} */
  const drawing = { ...scene, dense: workers.length > mostCards, ranks: ranksOf(scene.choices ?? []), rates: (role, label) => totals[role](label) };
  const zones = [...new Set([...workers, ...status.controllers, ...(scene.zoneTool ? status.gateways.filter((gateway) => gateway.zone) : [])].map((member) => member.zone))].sort(naturally);
  return card(title, filter('workers', 'Find a worker, set or zone'),
    h('div.scroll', null, h('div.map', { class: [drawing.dense && 'dense', !status.controllers.length && 'direct', scene.supposed && 'supposed'], 'data-roving': true, role: 'toolbar', 'aria-label': 'Members' },
      wires(scene),
      h('div.gateways', null, byLabel(status.gateways).map((member) => node(drawing, 'gateway', member)), !status.gateways.length && note('No gateway')),
      h('div.zones', null,
        zones.map((name) => zone(drawing, name, status, workers.filter((worker) => worker.zone === name))),
        !workers.length && note(status.workers.length ? 'No worker matches.' : 'No worker has joined yet.')))),
    h('footer.legend', null, scene.legend));
}

/** @param {Member[]} members @returns {Member[]} */
function byLabel(members) {
  return members.toSorted((a, b) => naturally(a.label, b.label));
}

/** @param {Target[][]} choices @returns {Map<string, number>} the first choice in which each node appears */
function ranksOf(choices) {
  const ranks = new Map();
  for (const [i, targets] of [...choices.entries()].reverse()) {
    for (const { worker, controllers = [] } of targets) {
      ranks.set(nodeName('worker', worker), i + 1);
      for (const controller of controllers) ranks.set(nodeName('controller', controller), i + 1);
    }
  }
  return ranks;
}

/** @param {Drawing} drawing @param {string} name @param {Status} status @param {Member[]} workers @returns {View} */
function zone(drawing, name, status, workers) {
  const controllers = byLabel(status.controllers.filter((controller) => controller.zone === name));
  const all = status.workers.filter((worker) => worker.zone === name);
  return h('div.zone', { key: name, role: 'group', 'aria-label': `Zone ${zoneName(name)}` },
    h('div.side', null,
      h('h3', { title: name }, zoneName(name)),
      h('span.count', null, plural(all.length, 'worker'), drawing.zoneTool?.(name)),
      h('div.controllers', null, controllers.map((controller) => node(drawing, 'controller', controller)))),
    h('div.workers', null, workers.map((worker) => node(drawing, 'worker', worker))));
}

/** @param {Drawing} drawing @param {Role} role @param {Member} member @returns {View} */
function node(drawing, role, member) {
  const { label, load } = member;
  const rank = drawing.ranks.get(nodeName(role, label));
  const { calls } = drawing.rates(role, label);
  const supposed = drawing.supposed?.(role, member);
  /** @type {ReturnType<typeof ailment>} */
  const amiss = supposed ? { tone: supposed === 'full' ? 'warn' : 'bad', text: supposed } : ailment(member);
  const share = load ? load.running / (load.slots || 1) : 0;
  const description = [
    `${role} ${label}`, amiss?.text, role === 'worker' && rank && `choice ${rank}`,
    load && `${load.running} of ${load.slots} slots`, calls > 0 && `${number(calls)} calls a second`,
  ].filter(Boolean).join(', ');
  const props = {
    key: `${label} ${member.address}`, 'data-node': nodeName(role, label), title: description, 'aria-label': description,
    'aria-pressed': drawing.pressed(role, member), onclick: () => drawing.press(role, member), vars: { share },
    class: [role, amiss?.tone, rank && 'lit', rank === 1 && 'first', calls > 0 && 'busy', drawing.choices && !rank && role !== 'gateway' && 'dim'],
  };
  if (role !== 'worker') {
    return h('button.node', props, h('span.name', null, label),
      h('span.sub', null, h('span.role', null, role === 'gateway' ? member.zone || 'entry' : role), amiss ? pill(amiss.tone, amiss.text) : calls > 0 && h('span.rate', null, rate(calls))),
      !!member.waiting && h('span.sub', null, pill('warn', `${member.waiting} waiting`)));
  }
  if (drawing.dense) return h('button.node', props, amiss ? { bad: '×', warn: '!' }[/** @type {'bad'} */ (amiss.tone)] ?? '–' : rank);
  return h('button.node', props,
    h('span.rank', null, rank),
    h('span.who', null, h('span.name', null, label), h('span.sub', null, [member.platform?.kind, ...(member.sets ?? [])].filter(Boolean).join(' · '))),
    h('span.load', null,
      h('span.figures', null,
        amiss ? pill(amiss.tone, amiss.text) : h('span.rate', null, calls > 0 && rate(calls)),
        load && h('span.slots', null, `${load.running}/${load.slots}`, load.queued > 0 && ` +${load.queued}`)),
      load && meter(share)));
}
