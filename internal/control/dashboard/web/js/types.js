// The admin API's messages, as far as the page reads them. Durations are in nanoseconds.

/**
 * @typedef {object} Status
 * @property {number} version
 * @property {string} [applied]
 * @property {number} stored_version
 * @property {boolean} ready
 * @property {boolean} settled
 * @property {boolean} stale
 * @property {Member[]} workers
 * @property {Member[]} controllers
 * @property {Member[]} gateways
 * @property {Allocation[]} [functions]
 * @property {Invariant[]} [invariants]
 * @property {Rollout[]} [rollouts]
 * @property {string[]} problems
 * @property {Problem[]} problem_details
 * @property {{name: string, role: string, project?: string}} [caller]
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
 * @property {number} [waiting]
 * @property {Queue} [queue]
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

/**
 * @typedef {object} Queue
 * @property {boolean} [shared]
 * @property {number} queued
 * @property {number} running
 * @property {number} oldest
 * @property {number} bytes
 * @property {number} limit
 * @property {Record<string, string>} [blocked]
 * @property {TriggerState[]} [triggers]
 */

/**
 * @typedef {object} Rollout
 * @property {string} function
 * @property {string} revision
 * @property {string} previous
 * @property {number} step
 * @property {object[]} steps
 * @property {{name: string, percent: number, new: Tally, old: Tally}[]} zones
 * @property {string} [awaits]
 * @property {string} [abort]
 */

/** @typedef {{calls?: number, errors?: number}} Tally */
/** @typedef {{kind: string, subject?: string, text: string}} Problem */
/** @typedef {{name: string, kind: string, problem?: string, fired: number, skipped?: number, behind?: number, lag: number, next?: string}} TriggerState */
/** @typedef {{id: string, state: string, function: string, tag: string, accepted: string, attempts: number, status?: number, message?: string}} QueuedCall */
/** @typedef {{calls: QueuedCall[] | null, silent?: string[]}} QueuedCalls */

/** @typedef {'gateway' | 'controller' | 'worker'} Role */
/** @typedef {{role: Role, label: string}} Named */
/** @typedef {{name: string, slo_met?: number, wanted: number, granted: number, problem?: string}} Allocation */
/** @typedef {{name: string, verdict: 'holds' | 'broken' | 'unknown', scenario?: string}} Invariant */
/** @typedef {{version: number, author: string, time: string, note?: string, forced?: string, project?: string, principal?: string}} Entry */
/** @typedef {{name: string, text: string}} ScriptFile */
/** @typedef {{wait?: number, deadline?: number, percentile: number}} SLO */
/** @typedef {{name: string, kind: string, tag?: string, slo?: SLO, project: string, revision?: string, steps?: string[][]}} Definition */
/** @typedef {{name: string, function: string, zone: string, project: string, source: string}} Trigger */
/** @typedef {{tags: string[], commands?: boolean, calls?: string[]}} Grant */

/**
 * @typedef {object} Release
 * @property {number} version
 * @property {string} [applied]
 * @property {string[]} tags
 * @property {Definition[]} functions
 * @property {Trigger[]} triggers
 * @property {string[]} invariants
 * @property {Record<string, Grant>} [projects]
 * @property {ScriptFile[]} [script]
 */

/** @typedef {Release & {against: number, changes: string[], script_changes: string}} Version */

/** @typedef {{capacity_used?: number, max_concurrent_invocations?: number, max_latency?: number, affinity?: string[]}} Rule */
/** @typedef {{worker: string, rule: Rule, controllers?: string[], fallbacks?: string[]}} Target */
/** @typedef {{targets: Target[], followup?: boolean, rest?: boolean}} Choice */
/** @typedef {{tag: string, choices: Choice[], standby?: Target[]}} Plan */
/** @typedef {{verdict: 'runs' | 'waits' | 'fails', targets?: Target[]}} Outcome */
/** @typedef {{tag: string, now: Outcome, then: Outcome}} Comparison */
/** @typedef {'runs' | 'moves' | 'waits' | 'fails'} Verdict */
/** @typedef {{tags: Map<string, Verdict>, targets: Target[] | null, entry: string, no_gateway: boolean}} Verdicts */

/** @typedef {{tag: string, worker: string, controller: string, calls: number, errors: number, refused: number}} Flow */
/** @typedef {{name: string, calls: number, errors: number, p50: number, p95: number, asked: Rates}} FunctionTraffic */
/** @typedef {{calls: number, errors: number, refused: number}} Rates */
/** @typedef {{total: Rates, tags: Map<string, Rates>, flows: Flow[], functions: FunctionTraffic[], silent?: string[]}} Traffic */

/**
 * @typedef {object} Call
 * @property {string} id
 * @property {string} time
 * @property {string} function
 * @property {string} tag
 * @property {string} [asked_tag]
 * @property {string} outcome
 * @property {number} [status]
 * @property {number} took
 * @property {Offer[]} offers
 * @property {{role: Role, label: string, why: string}[]} [skipped]
 */

/**
 * @typedef {object} Offer
 * @property {string} time
 * @property {string} [function]
 * @property {string} [worker]
 * @property {string} [controller]
 * @property {string} [proxy]
 * @property {string} [revision]
 * @property {number} [held]
 * @property {boolean} [may_wait]
 * @property {string} [refused]
 * @property {string} [outcome]
 * @property {number} [status]
 * @property {number} [waited]
 * @property {number} took
 */

export {};
