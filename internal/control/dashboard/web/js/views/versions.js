/** @import {Child, View} from '../dom.js' */
/** @import {Entry, Member, Status, Version} from '../types.js' */
import { h } from '../dom.js';
import { date, naturally, zoneName } from '../format.js';
import { comparedVersions, matches, pageOf } from '../lists.js';
import { choose, state } from '../state.js';
import { card, filter, note, pager, pill, some, table } from './parts.js';

/** @param {Status} status @returns {View} */
export function versionsView(status) {
  const proxies = [...status.gateways.map((m) => ({ ...m, role: 'gateway' })), ...status.controllers.map((m) => ({ ...m, role: 'controller' }))];
  const holders = Map.groupBy(proxies.filter((proxy) => proxy.connected), (proxy) => proxy.version);
  const listed = proxies.filter((proxy) => matches(state.filters.proxies, proxy.label, proxy.zone)).sort((a, b) => a.version - b.version || naturally(a.label, b.label));
  const page = pageOf('proxies', listed, 100);
  const [open] = comparedVersions();
  return h('div.halves', null,
    h('div.panels', null,
      card('History', null,
        table(['Version', 'Applied', 'Note', 'Held by'], state.history.map((entry) => release(entry, status, entry === open, holders.get(entry.version)?.length)), true),
        !state.history.length && note('Nothing has been applied yet.')),
      card('Proxies', filter('proxies', 'Find a proxy or zone'),
        table(['Proxy', 'Role', 'Zone', 'Holds'], page.items.map((proxy) => holding(proxy, status))),
        pager(page))),
    h('div.panels', null, opened()));
}

/** @param {Entry} entry @param {Status} status @param {boolean} isOpen @param {number} [holders] @returns {View} */
function release({ version, author, time, note, forced, project, principal }, status, isOpen, holders) {
  const onclick = () => choose({ openVersion: version === status.version ? 0 : version, againstVersion: 0 });
  return h('tr', { key: version, class: isOpen && 'open' },
    h('td.tight', null, h('button.plain', { 'aria-pressed': isOpen, onclick }, `v${version}`), ' ', version === status.version && pill('good', 'served')),
    h('td', null, date(time), h('div.soft', null, author, principal && ` (${principal})`)),
    h('td', null, project && [pill('quiet', project), ' '], note, forced && h('div', null, pill('warn', 'forced'), ' ', forced)),
    h('td.tight', null, holders ? `${holders} ${holders === 1 ? 'proxy' : 'proxies'}` : ''));
}

/** @param {Member & {role: string}} proxy @param {Status} status @returns {View} */
function holding({ label, role, zone, address, version, connected, rejected }, status) {
  return h('tr', { key: `${role} ${label} ${address}`, 'data-proxy': label },
    h('th', { scope: 'row' }, label), h('td.soft', null, role), h('td.soft', null, zoneName(zone)),
    h('td', null, connected ? pill(version < status.version ? 'warn' : 'good', `v${version}`) : pill('bad', 'not connected'), h('div.problem', null, rejected)));
}

/** @returns {Child} */
function opened() {
  const [open, against] = comparedVersions();
  const { version, history } = state;
  if (!open || version?.version !== open.version || version.applied !== open.time) return undefined;
  const others = history.filter((entry) => entry !== open);
  /** @param {{target: HTMLSelectElement}} event */
  const onchange = ({ target }) => choose({ againstVersion: others[target.selectedIndex].version });
  const chooser = h('label.soft', null, 'against ', h('select', { name: 'against', onchange }, others.map((entry) => h('option', { key: entry.version, selected: entry === against }, `v${entry.version}`))));
  return [
    against?.version === version.against && card(`Changes in v${open.version}`, chooser,
      h('div.changes', null, some('changes', version.changes, 12, (line) => h('p', null, line))),
      version.script_changes && h('pre', { tabindex: 0 }, version.script_changes.trimEnd().split('\n').map((line) => h('span.line', { class: { '+': 'good', '-': 'bad', '@': 'quiet' }[line[0]] }, line)))),
    contents(version),
  ];
}

/** @param {Version} version @returns {View} */
function contents({ version, functions, triggers, invariants, script = [] }) {
  /** @param {string} title @param {string[]} texts */
  const list = (title, texts) => texts.length > 0 && h('div.aside', null, h('h3', null, title), h('div.chips', null, some(title, texts.sort(naturally), 12, (text) => h('span.chip', null, text))));
  return card(`Contents of v${version}`, null,
    script.map(({ name, text }) => h('figure', null, h('figcaption', null, name), h('pre', { tabindex: 0 }, text))),
    !script.length && note('It has no script, so every call may use every worker.'),
    list('Functions', functions.map(({ name, revision }) => (revision ? `${name} @ ${revision}` : name))),
    list('Triggers', triggers.map(({ name }) => name)),
    list('Invariants', [...invariants]));
}
