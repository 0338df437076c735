const size = 100;

/**
 * @param {(row: number, column: number) => number} cell
 * @returns {number[][]}
 */
function matrix(cell) {
  return Array.from({ length: size }, (_, row) => Array.from({ length: size }, (_, column) => cell(row, column)));
}

/** @returns {{product: number[][]}} */
function main() {
  const a = matrix((row, column) => row + column);
  const b = matrix((row, column) => row - column);
  return { product: matrix((row, column) => a[row].reduce((sum, value, k) => sum + value * b[k][column], 0)) };
}
