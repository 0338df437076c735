// @ts-check
// A small OpenWhisk action runtime for tests: one /init with JavaScript source, then /run one call at a time.
const http = require("node:http");

/** @type {((params: object) => unknown) | undefined} */
let action;

/**
 * @param {string | undefined} path
 * @param {any} message
 * @returns {Promise<[number, unknown]>}
 */
async function answer(path, { value, ...context }) {
  if (path === "/init") {
    if (action) return [403, { error: "initialised twice" }];
    Object.assign(process.env, value.env);
    action = new Function("require", `${value.code}\nreturn ${value.main};`)(require);
    return [200, { OK: true }];
  }
  if (!action) return [403, { error: "not initialised" }];
  for (const [key, text] of Object.entries(context)) process.env[`__OW_${key.toUpperCase()}`] = text;
  return [200, (await action(value)) ?? {}];
}

process.on("SIGTERM", () => process.exit());
http.createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const [status, result] = await answer(request.url, JSON.parse(body)).catch((error) => [502, { error: String(error) }]);
  response.writeHead(Number(status), { "content-type": "application/json" }).end(JSON.stringify(result));
}).listen(8080);
