// The paper's function loads 42.8 MB of dependencies when it starts. This one compiles as much generated source.
const vm = require("node:vm");

let loaded = 0;
for (let module = 0; loaded < 42.8e6; module++) {
  const lines = Array.from({ length: 2000 }, (_, i) => `function f${i}(x) { return x * ${module} + ${i} > 0 ? [x, "${module}"] : null; }`);
  const source = lines.join("\n");
  new vm.Script(source);
  loaded += source.length;
}

/** @returns {{greeting: string, loaded: number}} */
function main() {
  return { greeting: "hello world", loaded };
}
