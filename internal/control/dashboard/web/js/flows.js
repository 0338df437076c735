/** @import {Flow, Rates} from './types.js' */

/** @param {Flow[]} [flows] @returns {Rates} */
export function total(flows = []) {
  const sum = { calls: 0, errors: 0, refused: 0 };
  for (const flow of flows) {
    sum.calls += flow.calls;
    sum.errors += flow.errors;
    sum.refused += flow.refused;
  }
  return sum;
}

/** @param {Flow[]} flows @param {'worker' | 'controller'} field @returns {(name: string) => Rates} */
export function totalsBy(flows, field) {
  const groups = Map.groupBy(flows, (flow) => flow[field]);
  return (name) => total(groups.get(name));
}
