/** @import {View} from '../dom.js' */
/** @import {Entry, Member, Status} from '../types.js' */
import { h } from '../dom.js';
import { plural, zoneName } from '../format.js';
import { choose, matches, state } from '../state.js';
import { card, filter, note, pill, table } from './parts.js';

const mostRows = 100;

/** @param {Status} status @returns {View} */
export function versionsView(status) {
  const proxies = [...status.gateways.map((m) => ({ ...m, role: 'gateway' })), ...status.controllers.map((m) => ({ ...m, role: 'controller' }))];
  const holders = Map.groupBy(proxies.filter((proxy) => proxy.connected), (proxy) => proxy.version);
  const listed = proxies.filter((proxy) => matches(state.filters.proxies, proxy.label, proxy.zone)).sort((a, b) => a.version - b.version);
  const opened = state.openVersion || status.version;
  return h('div.halves', null,
    h('div.panels', null,
      card('History', null,
        table(['Version', 'Applied', 'Note', 'Held by'], state.history.map((entry) => release(entry, status, opened, holders.get(entry.version)?.length)), true),
        !state.history.length && note('Nothing has been applied yet.')),
      card('Proxies', filter('proxies', 'Find a proxy or zone'),
        table(['Proxy', 'Role', 'Zone', 'Holds'], listed.slice(0, mostRows).map((proxy) => holding(proxy, status))),
        listed.length > mostRows && note(`The oldest come first. Search to see the ${plural(listed.length - mostRows, 'other')}.`))),
    script(opened));
}

/** @param {Entry} entry @param {Status} status @param {number} opened @param {number} [holders] @returns {View} */
function release({ version, author, time, note, forced }, status, opened, holders) {
  const onclick = () => choose({ openVersion: version === status.version ? 0 : version });
  return h('tr', { key: version, class: version === opened && 'open' },
    h('td.tight', null, h('button.plain', { 'aria-pressed': version === opened, onclick }, `v${version}`), ' ', version === status.version && pill('good', 'served')),
    h('td', null, new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' }), h('div.soft', null, author)),
    h('td', null, note, forced && h('div', null, pill('warn', 'forced'), ' ', forced)),
    h('td.tight', null, holders ? `${holders} ${holders === 1 ? 'proxy' : 'proxies'}` : ''));
}

/** @param {Member & {role: string}} proxy @param {Status} status @returns {View} */
function holding({ label, role, zone, address, version, connected, rejected }, status) {
  return h('tr', { key: `${role} ${label} ${address}`, 'data-proxy': label },
    h('th', { scope: 'row' }, label), h('td.soft', null, role), h('td.soft', null, zoneName(zone)),
    h('td', null, connected ? pill(version < status.version ? 'warn' : 'good', `v${version}`) : pill('bad', 'not connected'), h('div.problem', null, rejected)));
}

/** @param {number} version @returns {View} */
function script(version) {
  const release = [state.release, state.earlier].find((known) => known?.version === version);
  const files = release?.script ?? [];
  return card(`Script of v${version}`, null,
    files.map(({ name, text }) => h('figure', null, h('figcaption', null, name), h('pre', { tabindex: 0 }, text))),
    release && !files.length && note('It has no script, so every call may use every worker.'));
}
