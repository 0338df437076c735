// Small pieces that several views use.

/** @import {Child, View} from '../dom.js' */
/** @import {Member} from '../types.js' */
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
    changed();
  };
  return h('input.filter', { type: 'search', name, placeholder: label, 'aria-label': label, autocomplete: 'off', spellcheck: 'false', value: state.filters[name], oninput });
}

/** @param {string[]} headings those that end with a space are over numbers @param {Child[]} rows @param {boolean} [roving] @returns {View} */
export function table(headings, rows, roving = false) {
  return h('div.scroll', null, h('table', null,
    h('thead', null, h('tr', null, headings.map((text) => h('th', { scope: 'col', class: text.endsWith(' ') && 'figure' }, text.trim())))),
    h('tbody', { 'data-roving': roving }, ...rows)));
}

/** The first of many, and how many are left out. @template T @param {T[]} all @param {number} most @param {(one: T) => View} draw @returns {View[]} */
export function some(all, most, draw) {
  const shown = all.slice(0, most).map(draw);
  return all.length > most ? [...shown, h('span.more', null, `and ${all.length - most} more`)] : shown;
}

/** What is amiss with a member, if anything. @param {Member} member @returns {{tone: Tone, text: string} | undefined} */
export function ailment(member) {
  if (member.draining) return { tone: 'quiet', text: member.drained ? 'drained' : 'draining' };
  if (!member.healthy) return { tone: 'bad', text: member.connected ? 'failing' : 'down' };
  if (member.rejected) return { tone: 'bad', text: 'rejects' };
  return undefined;
}
