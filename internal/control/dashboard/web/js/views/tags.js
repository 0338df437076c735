/** @import {Child, View} from '../dom.js' */
import { h } from '../dom.js';
import { zoneName } from '../format.js';
import { gatewayZone, gatewayZones, listedTags, tagPage } from '../lists.js';
import { choose, state } from '../state.js';
import { card, filter, pager } from './parts.js';

/** @param {(tag: string) => Child} describe is also asked about the empty tag, which stands for all @returns {View} */
export function tagList(describe) {
  const tags = listedTags();
  const all = state.release.tags.length;
  /** @param {string} tag */
  const item = (tag) => h('button.tag', { key: tag, 'data-tag': tag, 'aria-pressed': tag === state.tag, onclick: () => choose({ tag, inspected: undefined }) },
    h('span.name', { title: tag || undefined }, tag || 'All tags'), describe(tag));
  return card('Tags', null,
    (all > 8 || state.filters.tags) && filter('tags', 'Find a tag', choose),
    h('div.tags', { 'data-roving': true, role: 'toolbar', 'aria-orientation': 'vertical', 'aria-label': 'Tags' }, item(''), tags.map(item)),
    pager(tagPage(), choose),
    gatewayZones().length > 1 && zoneChooser());
}

/** @returns {View} */
function zoneChooser() {
  const zones = gatewayZones();
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => choose({ gatewayZone: zones[target.selectedIndex] });
  return h('label.origin', null, 'Plans for a gateway in',
    h('select', { onchange }, zones.map((zone) => h('option', { key: zone, selected: zone === gatewayZone() }, zoneName(zone)))));
}

/** How many of all tags have a verdict. @param {string} verdict @returns {number} */
export function tagsThat(verdict) {
  return [...(state.verdicts?.tags.values() ?? [])].filter((its) => its === verdict).length;
}
