// The admin API's messages, as far as the page reads them. Durations are in nanoseconds.

/**
 * @typedef {object} Status
 * @property {number} version
 * @property {number} stored_version
 * @property {boolean} ready
 * @property {boolean} settled
 * @property {boolean} stale
 * @property {Member[]} workers
 * @property {Member[]} controllers
 * @property {Member[]} gateways
 * @property {Allocation[]} [functions]
 * @property {Invariant[]} [invariants]
 * @property {string[]} problems
 */

/**
 * @typedef {object} Member
 * @property {string} label
 * @property {string} zone
 * @property {string} address
 * @property {string[]} [sets]
 * @property {boolean} healthy
 * @property {boolean} draining
 * @property {boolean} drained
 * @property {boolean} connected
 * @property {number} version
 * @property {string} [rejected]
 * @property {Load} [load]
 * @property {{kind: string, direct: boolean}} [platform]
 */

/**
 * @typedef {object} Load
 * @property {number} running
 * @property {number} queued
 * @property {number} slots
 * @property {number} cpu_percent
 * @property {number} memory_used
 * @property {number} memory
 * @property {Record<string, number>} [instances]
 * @property {Record<string, string>} [problems]
 */

/** @typedef {'gateway' | 'controller' | 'worker'} Role */
/** @typedef {{role: Role, label: string}} Named */
/** @typedef {{name: string, slo_met?: number, wanted: number, granted: number, problem?: string}} Allocation */
/** @typedef {{name: string, verdict: 'holds' | 'broken' | 'unknown', scenario?: string}} Invariant */
/** @typedef {{version: number, author: string, time: string, note?: string, forced?: string}} Entry */
/** @typedef {{name: string, text: string}} ScriptFile */
/** @typedef {{wait?: number, deadline?: number, percentile: number}} SLO */
/** @typedef {{name: string, kind: string, tag?: string, slo?: SLO}} Definition */
/** @typedef {{version: number, tags: string[], functions: Definition[], script?: ScriptFile[]}} Release */

/** @typedef {{capacity_used?: number, max_concurrent_invocations?: number, max_latency?: number, affinity?: string[]}} Rule */
/** @typedef {{worker: string, rule: Rule, controllers?: string[]}} Target */
/** @typedef {{targets: Target[], followup?: boolean, rest?: boolean}} Choice */
/** @typedef {{tag: string, choices: Choice[], standby?: Target[]}} Plan */
/** @typedef {{verdict: 'runs' | 'waits' | 'fails', targets?: Target[]}} Outcome */
/** @typedef {{tag: string, now: Outcome, then: Outcome}} Comparison */

/** @typedef {{tag: string, worker: string, controller: string, calls: number, errors: number, refused: number}} Flow */
/** @typedef {{name: string, calls: number, errors: number, p50: number, p95: number}} FunctionTraffic */
/** @typedef {{flows: Flow[], functions: FunctionTraffic[], silent?: string[]}} Traffic */
/** @typedef {{id: string, time: string, function: string, tag: string, offers: Offer[]}} Call */

/**
 * @typedef {object} Offer
 * @property {string} time
 * @property {string} [function]
 * @property {string} [worker]
 * @property {string} [controller]
 * @property {boolean} [may_wait]
 * @property {string} [refused]
 * @property {string} [outcome]
 * @property {number} [status]
 * @property {number} [waited]
 * @property {number} took
 */

export {};
