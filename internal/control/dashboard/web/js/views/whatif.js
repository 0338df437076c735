// The server says where calls would go. This view only keeps the marks, and draws the answer.

/** @import {Child, View} from '../dom.js' */
/** @import {Comparison, Member, Outcome, Role, Status} from '../types.js' */
import { h } from '../dom.js';
import { choose, state } from '../state.js';
import { map } from './map.js';
import { card, note, pill } from './parts.js';
import { through, workerChips } from './plan.js';
import { tagList } from './tags.js';

const tones = /** @type {const} */ ({ runs: 'good', waits: 'warn', fails: 'bad' });

/** @param {Status} status @returns {View} */
export function whatIfView(status) {
  const chosen = state.comparisons.filter(({ tag }) => !state.tag || tag === state.tag);
  const marks = state.supposedWorkers.size + state.supposedControllers.size;
  const clear = () => choose({ supposedWorkers: new Map(), supposedControllers: new Set() });
  return h('div.board', null,
    tagList((tag) => {
      const comparison = state.comparisons.find((other) => other.tag === tag);
      return comparison && verdict(comparison);
    }),
    map(status, 'Mark what fails', {
      flows: [], otherFlows: [], choices: [chosen.flatMap(({ then }) => then.targets ?? [])],
      supposed, pressed: (role, member) => supposed(role, member) !== undefined, press, zoneTool,
      legend: 'Press a worker to make it full, then down, then as it is. Press a controller to take it down. The real system is not touched.',
    }),
    h('div.panels', null, card('Where calls would go', h('button.plain.clear', { onclick: clear, 'aria-disabled': !marks }, 'Clear marks'),
      h('div.answers', { 'aria-live': 'polite' }, chosen.map(answer)),
      note('Every other worker is taken to be as healthy as it is now, and to meet its rule.'))));
}

/** @param {Role} role @param {Member} member @returns {string | undefined} */
function supposed(role, { label }) {
  if (role === 'worker') return state.supposedWorkers.get(label);
  return role === 'controller' && state.supposedControllers.has(label) ? 'down' : undefined;
}

/** @param {Role} role @param {Member} member */
function press(role, member) {
  if (role !== 'gateway') mark(role, member, { none: role === 'worker' ? 'full' : 'down', full: 'down' }[supposed(role, member) ?? 'none']);
  choose();
}

/** @param {Role} role @param {Member} member @param {string | undefined} as */
function mark(role, { label }, as) {
  if (role === 'controller') state.supposedControllers[as ? 'add' : 'delete'](label);
  else if (as === 'full' || as === 'down') state.supposedWorkers.set(label, as);
  else state.supposedWorkers.delete(label);
}

/** @param {Member[]} workers @param {Member[]} controllers @returns {View} */
function zoneTool(workers, controllers) {
  const lost = workers.every((w) => supposed('worker', w) === 'down') && controllers.every((c) => supposed('controller', c));
  const onclick = () => {
    for (const worker of workers) mark('worker', worker, lost ? undefined : 'down');
    for (const controller of controllers) mark('controller', controller, lost ? undefined : 'down');
    choose();
  };
  return h('button.lose', { onclick, 'aria-pressed': lost }, 'Lose zone');
}

/** @param {Comparison} comparison @returns {boolean} */
function changed({ now, then }) {
  return JSON.stringify(now) !== JSON.stringify(then);
}

/** @param {Comparison} comparison @returns {View} */
function verdict(comparison) {
  const { verdict } = comparison.then;
  return verdict === 'runs' && changed(comparison) ? pill('accent', 'moves') : pill(tones[verdict], verdict);
}

/** @param {Comparison} comparison @returns {View} */
function answer(comparison) {
  return h('div.answer', { key: comparison.tag, 'data-answer': comparison.tag },
    h('h3', null, h('span.name', null, comparison.tag), verdict(comparison)),
    h('div.then', null, outcome(comparison.then)),
    changed(comparison) && h('div.now', null, h('h4', null, 'In place of'), outcome(comparison.now)));
}

/** @param {Outcome} outcome @returns {Child} */
function outcome({ verdict, targets }) {
  if (!targets) return h('p.via', null, 'No permitted worker can take it: 503.');
  return [workerChips(targets), through(targets), verdict === 'waits' && h('p.via', null, 'It queues there until a slot is free, or its wait is over.')];
}
