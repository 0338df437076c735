import { patch } from './dom.js';
import { listenForKeys, placeTabStops } from './keys.js';
import { refresh } from './refresh.js';
import { changes, choose, state } from './state.js';
import { applyTheme } from './theme.js';
import { addressOf, shell, views } from './views/shell.js';
import { drawWires } from './views/wires.js';

const app = /** @type {HTMLElement} */ (document.getElementById('app'));

function draw() {
  patch(app, shell());
  placeTabStops();
  drawWires();
  if (location.hash !== addressOf(state.view)) history.replaceState(null, '', addressOf(state.view));
}

function followAddress() {
  const [view, query] = location.hash.slice(1).split('?');
  choose({ view: views.has(view) ? view : 'map', tag: new URLSearchParams(query).get('tag') ?? '' });
}

changes.addEventListener('draw', draw);
changes.addEventListener('refresh', refresh);
addEventListener('hashchange', followAddress);
addEventListener('resize', drawWires);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
applyTheme();
listenForKeys();
followAddress();
