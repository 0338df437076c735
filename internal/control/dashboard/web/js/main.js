import { followAddress, writeAddress } from './address.js';
import { patch } from './dom.js';
import { listenForKeys, placeTabStops } from './keys.js';
import { refresh } from './refresh.js';
import { changes } from './state.js';
import { applyTheme } from './theme.js';
import { shell, views } from './views/shell.js';
import { drawWires } from './views/wires.js';

const app = /** @type {HTMLElement} */ (document.getElementById('app'));

function draw() {
  patch(app, shell());
  placeTabStops();
  drawWires();
  writeAddress();
}

function follow() {
  followAddress((view) => views.has(view));
}

changes.addEventListener('draw', draw);
changes.addEventListener('refresh', refresh);
addEventListener('hashchange', follow);
addEventListener('resize', drawWires);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
applyTheme();
listenForKeys();
follow();
