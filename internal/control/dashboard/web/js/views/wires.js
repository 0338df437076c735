// The lines of the map. They join elements that the browser has laid out, so they are drawn after the rest.

/** @import {View} from '../dom.js' */
/** @import {Role} from '../types.js' */
/** @import {Scene} from './map.js' */
/** @typedef {{from: Element, to: Element, calls: number, otherCalls: number, planned: boolean}} Wire */
import { h, patch } from '../dom.js';

/** @type {Scene | undefined} */
let scene;

/** @param {Role} role @param {string} label @returns {string} */
export function nodeName(role, label) {
  return `${role} ${label}`;
}

/** The place for a scene's wires, which drawWires fills. @param {Scene} next @returns {View} */
export function wires(next) {
  scene = next;
  return h('svg.wires', { unmanaged: true, 'aria-hidden': true });
}

export function drawWires() {
  const canvas = document.querySelector('.wires');
  if (!canvas?.parentElement || !scene) return;
  const all = gather(canvas.parentElement, scene);
  const busiest = Math.max(1, ...all.map((wire) => Math.max(wire.calls, wire.otherCalls)));
  const origin = canvas.getBoundingClientRect();
  /** @param {string} name @param {Wire} wire @param {number} calls */
  const path = (name, wire, calls) => h(name, { d: curve(origin, wire), vars: { width: `${2 + 10 * Math.sqrt(calls / busiest)}px` } });
  patch(canvas,
    all.map((wire) => !wire.calls && wire.otherCalls > 0 && path('path.other', wire, wire.otherCalls)),
    all.map((wire) => !wire.calls && wire.planned && path('path.planned', wire, 0)),
    all.map((wire) => wire.calls > 0 && [path('path.flow', wire, wire.calls), path('path.dots', wire, wire.calls)]));
}

/** @param {Element} map @param {Scene} scene @returns {Wire[]} */
function gather(map, { flows, otherFlows, choices = [] }) {
  const nodes = new Map([...map.querySelectorAll('button')].map((node) => [node.dataset.node, node]));
  const gateways = map.querySelector('.gateways');
  /** @type {Map<Element, Map<Element, Wire>>} */
  const joined = new Map();
  /** @param {string} controller @param {string} worker @returns {Wire[]} */
  const route = (controller, worker) => {
    const cell = nodes.get(nodeName('worker', worker));
    // Small cells share the wire to their zone.
    const last = map.classList.contains('dense') ? cell?.parentElement : cell;
    const stops = [gateways, nodes.get(nodeName('controller', controller)), last].flatMap((stop) => stop ?? []);
    return (last ? stops.slice(1) : []).map((to, i) => {
      const from = stops[i];
      const outgoing = joined.get(from) ?? new Map();
      if (!outgoing.has(to)) joined.set(from, outgoing.set(to, { from, to, calls: 0, otherCalls: 0, planned: false }));
      return outgoing.get(to);
    });
  };
  for (const { worker, controllers = [''] } of choices.flat()) {
    for (const wire of controllers.flatMap((controller) => route(controller, worker))) wire.planned = true;
  }
  for (const flow of flows) for (const wire of route(flow.controller, flow.worker)) wire.calls += flow.calls;
  for (const flow of otherFlows) for (const wire of route(flow.controller, flow.worker)) wire.otherCalls += flow.calls;
  return [...joined.values()].flatMap((outgoing) => [...outgoing.values()]);
}

/** @param {DOMRect} origin @param {Wire} wire @returns {string} */
function curve(origin, { from, to }) {
  const [start, end] = [from.getBoundingClientRect(), to.getBoundingClientRect()];
  const [x1, y1] = [start.right - origin.left, start.top + start.height / 2 - origin.top];
  const [x2, y2] = [end.left - origin.left, end.top + end.height / 2 - origin.top];
  const middle = (x1 + x2) / 2;
  return `M${x1},${y1} C${middle},${y1} ${middle},${y2} ${x2},${y2}`;
}
