// Small pieces that several views use.

/** @import {Child, View} from '../dom.js' */
/** @import {Page} from '../lists.js' */
/** @import {Member, Verdict} from '../types.js' */
/** @typedef {'good' | 'warn' | 'bad' | 'quiet' | 'accent'} Tone */
import { h } from '../dom.js';
import { show, state } from '../state.js';

/** @param {Tone} tone @param {string} text @returns {View} */
export function pill(tone, text) {
  return h('span.pill', { class: tone }, text);
}

/** @param {number} share from 0 to 1 @param {Tone} [tone] @returns {View} */
export function meter(share, tone = share >= 1 ? 'warn' : 'accent') {
  return h('span.meter', { class: tone, vars: { share: Math.min(share, 1) } });
}

/** @param {string} title @param {Child} tools @param {...Child} body @returns {View} */
export function card(title, tools, ...body) {
  return h('section.card', { key: title, 'aria-label': title }, h('header', null, h('h2', null, title), tools), ...body);
}

/** @param {...Child} text @returns {View} */
export function note(...text) {
  return h('p.note', null, ...text);
}

/** @param {keyof typeof state.filters} name @param {string} label @param {() => void} [changed] @returns {View} */
export function filter(name, label, changed = show) {
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    state.filters[name] = target.value;
    state.pages.delete(name);
    changed();
  };
  return h('input.filter', { type: 'search', name, placeholder: label, 'aria-label': label, autocomplete: 'off', spellcheck: 'false', value: state.filters[name], oninput });
}

/** @param {string[]} headings those that end with a space are over numbers @param {Child[]} rows @param {boolean} [roving] @returns {View} */
export function table(headings, rows, roving = false) {
  const body = h('tbody', { 'data-roving': roving }, ...rows);
  // A phone has no row of headings, and shows each beside its cell.
  for (const row of /** @type {View[]} */ (body.children)) {
    for (const [i, cell] of /** @type {View[]} */ (row.children).entries()) if (i > 0) cell.props['data-heading'] = headings[i].trim();
  }
  return h('div.scroll', null, h('table', null,
    h('thead', null, h('tr', null, headings.map((text) => h('th', { scope: 'col', class: text.endsWith(' ') && 'figure' }, text.trim())))),
    body));
}

/**
 * The first of many, and a button for the rest.
 * @template T @param {string} name tells the list from the page's others @param {T[]} all @param {number} most @param {(one: T) => View} draw @returns {View[]}
 */
export function some(name, all, most, draw) {
  if (all.length <= most) return all.map(draw);
  const open = state.expanded.has(name);
  const onclick = () => (state.expanded[open ? 'delete' : 'add'](name), show());
  return [...(open ? all : all.slice(0, most)).map(draw), h('button.more', { 'aria-expanded': open, onclick }, open ? 'show fewer' : `and ${all.length - most} more`)];
}

/** @param {Page<unknown>} page @param {() => void} [turned] @returns {View | false} */
export function pager({ name, items, number, from, count, size }, turned = show) {
  /** @param {string} text @param {string} label @param {number} to */
  const button = (text, label, to) => h('button.plain', {
    'aria-label': label, 'aria-disabled': to < 0 || to * size >= count,
    onclick: () => to >= 0 && to * size < count && (state.pages.set(name, to), turned()),
  }, text);
  return count > size && h('div.pager', { 'data-pager': name },
    button('‹', 'Previous page', number - 1), h('span.note', null, `${from + 1}–${from + items.length} of ${count.toLocaleString('en')}`), button('›', 'Next page', number + 1));
}

/** What is amiss with a member, if anything. @param {Member} member @returns {{tone: Tone, text: string} | undefined} */
export function ailment(member) {
  if (member.draining) return { tone: 'quiet', text: member.drained ? 'drained' : 'draining' };
  if (!member.healthy) return { tone: 'bad', text: member.connected ? 'failing' : 'down' };
  if (member.rejected) return { tone: 'bad', text: 'rejects' };
  return undefined;
}

/** @param {Verdict} verdict @returns {View} */
export function verdictPill(verdict) {
  return pill(/** @type {const} */ ({ runs: 'good', moves: 'accent', waits: 'warn', fails: 'bad' })[verdict], verdict);
}
