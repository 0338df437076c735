/** @returns {Promise<{slept: number}>} */
function main() {
  const slept = 3000;
  return new Promise((resolve) => setTimeout(resolve, slept, { slept }));
}
