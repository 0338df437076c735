// @ts-check
const functions = require("@google-cloud/functions-framework");

/** @type {functions.HttpFunction} */
const hello = (request, response) => {
  response.type("text").send(`hello ${request.query.name ?? "world"}, from Node\n`);
};

functions.http("hello", hello);
