// Uses the npm client as it is, and prints what each call gave.
const [apihost, ...actions] = process.argv.slice(2);
const client = require("openwhisk")({ apihost, api_key: "demo:not-a-secret" });

async function main() {
  const results = {};
  const note = (key, call) => call.then((value) => (results[key] = value), (error) => (results[key] = { status: error.statusCode, ...error.error }));
  for (const name of actions) {
    await note(name, client.actions.invoke({ name, blocking: true, result: true, params: { n: 1 } }));
  }
  await note("activation", client.actions.invoke({ name: actions[0], blocking: true }));
  await note("later", client.actions.invoke({ name: actions[0] }).then(({ activationId }) => client.activations.get(activationId)));
  await note("list", client.actions.list());
  console.log(JSON.stringify(results));
}

main();
