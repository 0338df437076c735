// Keeps the state fresh, asking only for what the open view shows.

import { Refusal, ask } from './api.js';
import { comparedVersions, gatewayZone, listedTags } from './lists.js';
import { show, state } from './state.js';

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
    const results = await Promise.allSettled([readTraffic(signal), readers.get(state.view)?.(signal)]);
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
    // A control plane that has restarted may have another release under the same number.
    if (status.version !== state.release.version || status.applied !== state.release.applied) state.release = await ask('dashboard/release', signal);
    if (!state.release.tags.includes(state.tag)) state.tag = '';
    Object.assign(state, { status, link: 'live', heard: new Date() });
    return true;
  } catch (error) {
    if (!signal.aborted) {
      state.link = error instanceof Refusal && [401, 403].includes(error.status) ? 'locked' : 'lost';
      state.trouble = error instanceof Refusal ? error.message : '';
    }
    return false;
  }
}

/** @param {AbortSignal} signal */
async function readTraffic(signal) {
  const traffic = await ask('traffic', signal);
  state.traffic = { ...traffic, tags: new Map(Object.entries(traffic.tags)) };
  state.trend = [...state.trend, traffic.total].slice(-trendLength);
}

const readers = new Map([['map', readMap], ['what-if', readWhatIf], ['calls', readCalls], ['queues', readQueues], ['versions', readVersions], ['projects', readHistory]]);

/** @param {AbortSignal} signal @param {object} supposition */
async function readVerdicts(signal, supposition) {
  const verdicts = await ask('dashboard/verdicts', signal, supposition);
  state.verdicts = { ...verdicts, tags: new Map(Object.entries(verdicts.tags)) };
}

/** @param {AbortSignal} signal */
async function readMap(signal) {
  const zone = gatewayZone();
  if (state.tag) state.plan = await ask(`dashboard/plan?${new URLSearchParams({ tag: state.tag, zone })}`, signal);
  await readVerdicts(signal, { zone });
}

/** @param {AbortSignal} signal */
async function readWhatIf(signal) {
  /** @param {string} role @param {string} as */
  const marked = (role, as) => [...state.marks.values()].filter((mark) => mark.role === role && mark.as === as).map(({ label }) => label);
  const supposition = {
    zone: gatewayZone(),
    full_workers: marked('worker', 'full'),
    down_workers: marked('worker', 'down'),
    down_controllers: marked('controller', 'down'),
    down_gateways: marked('gateway', 'down'),
  };
  // The verdicts decide which tags are listed.
  await readVerdicts(signal, supposition);
  state.comparisons = await ask('dashboard/what-if', signal, { ...supposition, tags: listedTags() });
}

/** @param {AbortSignal} signal */
async function readCalls(signal) {
  if (state.callsPaused) return;
  const { calls } = await ask(`calls?${new URLSearchParams({ id: state.filters.call.trim(), under_way: String(state.onlyUnderWay) })}`, signal);
  if (!state.callsPaused) state.calls = calls;
}

let queuesRead = 0;

/** A gateway reads its whole queue for this, so it is asked seldom. @param {AbortSignal} signal */
async function readQueues(signal) {
  const pause = 15000;
  if (Date.now() < queuesRead + pause || !state.status?.gateways.some((gateway) => gateway.queue)) return;
  queuesRead = Date.now();
  state.badEnds = await ask('queued', signal, { states: ['failed', 'unknown', 'expired'], limit: 50 });
}

/** @param {AbortSignal} signal */
async function readHistory(signal) {
  state.history = (await ask('releases', signal)) ?? [];
}

/** @param {AbortSignal} signal */
async function readVersions(signal) {
  await readHistory(signal);
  const [open, against] = comparedVersions();
  const known = state.version;
  if (!open || (known?.version === open.version && known.applied === open.time && known.against === (against?.version ?? 0))) return;
  state.version = await ask(`dashboard/version?version=${open.version}${against ? `&against=${against.version}` : ''}`, signal);
}
