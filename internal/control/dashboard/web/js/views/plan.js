/** @import {View} from '../dom.js' */
/** @import {Choice, Flow, Plan, Rule, Target} from '../types.js' */
import { h } from '../dom.js';
import { totalsBy } from '../flows.js';
import { naturally, rate } from '../format.js';
import { urgencyOf, urgentFirst } from '../lists.js';
import { state } from '../state.js';
import { ailment, card, note, pill, some } from './parts.js';

/** @param {Plan | undefined} plan @param {Flow[]} flows @returns {View} */
export function planPanel(plan, flows) {
  if (!plan) return card('Order of offers', null, note(state.tag ? 'Asking…' : 'Choose a tag to see which workers may run its calls, and in what order they are asked.'));
  const ofWorker = totalsBy(flows, 'worker');
  /** A worker's traffic goes with the first choice that has it. */
  const counted = new Set();
  const choices = plan.choices.map((choice, i) => {
    const rates = choice.targets.filter(({ worker }) => !counted.has(worker) && counted.add(worker)).map(({ worker }) => ofWorker(worker));
    return choiceItem(choice, i, rates.reduce((sum, r) => sum + r.calls, 0), rates.reduce((sum, r) => sum + r.refused, 0));
  });
  const traffic = new Map(state.traffic.functions.map((f) => [f.name, f]));
  const pinned = urgentFirst(state.release.functions.filter((f) => f.tag === plan.tag), (f) => f.name, (f) => urgencyOf(traffic.get(f.name)));
  return card('Order of offers', pill('accent', plan.tag),
    h('ol.choices', null, choices,
      h('li.end', null, h('span.rank', null, '×'), h('div', null,
        h('h3', null, choices.length ? 'Nowhere else' : 'No worker is permitted'),
        h('p.via', null, choices.length ? 'If none of them can take it, the call fails with 503.' : 'Every call fails with 503.')))),
    plan.standby && h('div.aside', null, h('h3', null, 'Only if a controller goes or returns'), workerChips('standby', plan.standby)),
    pinned.length > 0 && h('div.aside', null, h('h3', null, 'Pinned functions'), h('div.chips', null, some('pinned', pinned, 12, ({ name }) => h('span.chip', null, name)))));
}

/** @param {Choice} choice @param {number} i @param {number} calls @param {number} refused @returns {View} */
function choiceItem({ targets, followup, rest }, i, calls, refused) {
  const title = rest ? 'Then the rest' : `${i ? 'Then' : 'First'}${targets.length > 1 ? ', any of' : ''}`;
  const rules = [...new Set(targets.flatMap((target) => conditions(target.rule)))];
  return h('li', { class: i === 0 && 'first' }, h('span.rank', null, i + 1), h('div', null,
    h('h3', null, title, followup && pill('quiet', 'followup'), calls > 0 && h('span.rate', null, rate(calls))),
    workerChips(`choice ${i}`, targets),
    through(targets),
    rules.length > 0 && h('p.via', null, `while ${rules.join('; ')}`),
    refused > 0 && h('p.via.refusing', null, `${rate(refused)} refused, and offered on`)));
}

/** Where not all are shown, those that are ailing or busy come first. @param {string} name @param {Target[]} targets @returns {View} */
export function workerChips(name, targets) {
  const most = 12;
  const ailing = new Map(state.status?.workers.map((worker) => [worker.label, ailment(worker)]));
  const rates = totalsBy(state.traffic.flows, 'worker');
  const labels = [...new Set(targets.map((target) => target.worker))];
  const sorted = urgentFirst(labels, (label) => label, (label) => (labels.length <= most ? 0 : ailing.get(label) ? 3 : urgencyOf(rates(label))));
  return h('div.chips', null, some(name, sorted, most, (label) => h('span.chip', { key: label, class: ailing.get(label) && 'passed' }, label, ailing.get(label) && h('em', null, ailing.get(label)?.text))));
}

/** @param {Target[]} targets @returns {View | false} */
export function through(targets) {
  /** @param {'controllers' | 'fallbacks'} field */
  const listed = (field) => [...new Set(targets.flatMap((target) => target[field] ?? []))].sort(naturally);
  const controllers = listed('controllers');
  const fallbacks = listed('fallbacks');
  return controllers.length > 0 && h('p.via', null, `through ${controllers.length > 1 ? 'one of ' : ''}${controllers.join(', ')}`,
    fallbacks.length > 0 && `; failing that, ${fallbacks.join(', ')}`);
}

/** @param {Rule} rule @returns {string[]} */
function conditions(rule) {
  return [
    rule.capacity_used && `CPU is below ${rule.capacity_used}%`,
    rule.max_concurrent_invocations && `it has fewer than ${rule.max_concurrent_invocations} calls`,
    rule.max_latency && `the call costs at most ${rule.max_latency} ms`,
    rule.affinity && `affinity ${rule.affinity.join(', ')} holds`,
  ].flatMap((text) => text || []);
}
