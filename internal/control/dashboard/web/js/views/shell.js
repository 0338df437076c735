/** @import {Child, View} from '../dom.js' */
/** @import {Status} from '../types.js' */
import { addressOf } from '../address.js';
import { setToken, token } from '../api.js';
import { h } from '../dom.js';
import { clock, plural } from '../format.js';
import { show, state } from '../state.js';
import { nextTheme, theme } from '../theme.js';
import { callsView } from './calls.js';
import { functionsView } from './functions.js';
import { invariantsView, withVerdict } from './invariants.js';
import { liveView } from './live.js';
import { pill } from './parts.js';
import { problemsView } from './problems.js';
import { projectsView } from './projects.js';
import { queuesView } from './queues.js';
import { tokenForm } from './token.js';
import { versionsView } from './versions.js';
import { whatIfView } from './whatif.js';

/** @type {Map<string, {title: string, draw: (status: Status) => Child}>} */
export const views = new Map([
  ['map', { title: 'Map', draw: liveView }],
  ['what-if', { title: 'What if', draw: whatIfView }],
  ['functions', { title: 'Functions', draw: functionsView }],
  ['calls', { title: 'Calls', draw: callsView }],
  ['queues', { title: 'Queues', draw: queuesView }],
  ['projects', { title: 'Projects', draw: projectsView }],
  ['versions', { title: 'Versions', draw: versionsView }],
  ['invariants', { title: 'Invariants', draw: invariantsView }],
  ['problems', { title: 'Problems', draw: problemsView }],
]);

/** @returns {View[]} */
export function shell() {
  if (state.link === 'locked') return [tokenForm()];
  const { status, view } = state;
  return [
    h('header.top', null,
      h('h1', null, h('img', { src: 'dashboard/icon.svg', alt: '' }), 'Tappet'),
      h('nav', { 'aria-label': 'Views' }, [...views].map(([name, { title }]) => link(name, title))),
      h('span.link', { class: state.link }, { connecting: 'Connecting', live: 'Live', lost: 'No answer' }[state.link]),
      token() && status?.caller && signOut(status.caller),
      h('button.plain.theme', { onclick: () => (nextTheme(), show()) }, `Theme: ${theme()}`)),
    h('div.banners', { role: 'alert' }, banners()),
    h('main', { key: view, class: state.link }, status && views.get(view)?.draw(status)),
  ];
}

/** @param {string} name @param {string} title @returns {View} */
function link(name, title) {
  const { status } = state;
  const broken = (status && { invariants: withVerdict(status, 'broken').length, problems: status.problems.length }[name]) ?? 0;
  return h('a', { href: addressOf(name), 'aria-current': name === state.view ? 'page' : undefined }, title, broken > 0 && pill('bad', String(broken)));
}

/** Loading the page again leaves nothing of what the token was shown. @param {NonNullable<Status['caller']>} caller @returns {View} */
function signOut({ name, role, project }) {
  return h('button.plain.caller', { title: 'Sign out', onclick: () => (setToken(''), location.reload()) }, `${name}: ${role}`, project && ` in ${project}`);
}

/** @returns {View[]} */
function banners() {
  const { status, heard, trouble, traffic } = state;
  if (state.link === 'lost') {
    return [h('p.banner.bad', null,
      h('strong', null, 'The control plane cannot be reached. '),
      trouble && `It says: ${trouble}. `,
      heard && `This is how things stood at ${clock(heard)}. `,
      'Calls do not pass through it. Trying again.')];
  }
  const problems = (state.view !== 'problems' && status?.problems) || [];
  return [
    trouble && `Part of this page could not be refreshed: ${trouble}`,
    status && !status.ready && 'No configuration has been rolled out yet.',
    status?.stale && 'Discovery cannot be reached or believed, so the last good topology is served.',
    traffic.silent && `The figures leave out ${plural(traffic.silent.length, 'member')} that did not answer.`,
    problems.length > 0 && [problems[0].split('\n')[0], problems.length > 1 && ' ', problems.length > 1 && h('a', { href: addressOf('problems') }, `See all ${problems.length} problems`)],
  ].flatMap((text) => (text ? [h('p.banner.warn', null, text)] : []));
}
