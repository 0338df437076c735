/**
 * @param {{name?: string}} params
 * @returns {{greeting: string}}
 */
function main({ name = "world" }) {
  return { greeting: `hello ${name}` };
}
