// Keeps the state fresh, asking only for what the open view shows.

import { Refusal, ask } from './api.js';
import { total } from './flows.js';
import { gatewayZone, listedTags, show, state } from './state.js';

const period = 1500;
const trendLength = 40;

let current = new AbortController();
let timer = 0;

/** Asks now, in place of any refresh that is under way, and then again and again. */
export async function refresh() {
  current.abort();
  clearTimeout(timer);
  const { signal } = (current = new AbortController());
  const answered = await readStatus(signal);
  if (answered) {
    const results = await Promise.allSettled([readTraffic(signal), readView(signal)]);
    if (!signal.aborted) state.trouble = results.find((result) => result.status === 'rejected')?.reason.message ?? '';
  }
  if (signal.aborted) return;
  show();
  if (state.link !== 'locked' && !document.hidden) timer = setTimeout(refresh, period);
}

/** @param {AbortSignal} signal @returns {Promise<boolean>} */
async function readStatus(signal) {
  try {
    const status = await ask('status', signal);
    if (status.version !== state.release.version) state.release = await ask('dashboard/release', signal);
    if (!state.release.tags.includes(state.tag)) state.tag = '';
    Object.assign(state, { status, link: 'live', heard: new Date() });
    return true;
  } catch (error) {
    if (!signal.aborted) {
      state.link = error instanceof Refusal && error.status === 401 ? 'locked' : 'lost';
      state.trouble = error instanceof Refusal ? error.message : '';
      // It may come back with another release under the same number.
      state.release = { ...state.release, version: -1 };
    }
    return false;
  }
}

/** @param {AbortSignal} signal */
async function readTraffic(signal) {
  state.traffic = await ask('traffic', signal);
  state.trend = [...state.trend, total(state.traffic.flows)].slice(-trendLength);
}

/** @param {AbortSignal} signal */
async function readView(signal) {
  const { view, tag, openVersion } = state;
  if (view === 'map' && tag) {
    state.plan = await ask(`dashboard/plan?${new URLSearchParams({ tag, zone: gatewayZone() })}`, signal);
  } else if (view === 'what-if') {
    state.comparisons = await ask('dashboard/what-if', signal, supposition());
  } else if (view === 'calls' && !state.callsPaused) {
    const { calls } = await ask(`calls?${new URLSearchParams({ id: state.filters.call.trim() })}`, signal);
    if (!state.callsPaused) state.calls = calls;
  } else if (view === 'versions') {
    state.history = (await ask('releases', signal)) ?? [];
    if (openVersion && state.earlier?.version !== openVersion) {
      state.earlier = { version: openVersion, script: (await ask(`releases/${openVersion}`, signal)).script };
    }
  }
}

/** @returns {object} */
function supposition() {
  /** @param {string} mark */
  const marked = (mark) => [...state.supposedWorkers].filter(([, its]) => its === mark).map(([label]) => label);
  return {
    tags: listedTags(),
    zone: gatewayZone(),
    down_workers: marked('down'),
    full_workers: marked('full'),
    down_controllers: [...state.supposedControllers],
  };
}
