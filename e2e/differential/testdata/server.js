// Node's http with its defaults, playing the scripts that exchange_test.go describes.
// On a second port the test PUTs a script to /ID, and later GETs what the server saw.
const http = require("node:http");

const [port, controlPort, date, link] = process.argv.slice(2);
const scripts = new Map();
const results = new Map();

function pairs(flat) {
  const fields = [];
  for (let i = 0; i < flat.length; i += 2) fields.push({ Name: flat[i], Value: flat[i + 1] });
  return fields;
}

// read also ends with the socket, since a request whose reply has ended gets no event when it is cut off.
function read(request) {
  return new Promise((resolve) => {
    const chunks = [];
    const socket = request.socket;
    const finish = () => {
      socket.off("close", finish);
      resolve(Buffer.concat(chunks));
    };
    request.on("data", (chunk) => chunks.push(chunk)).on("end", finish).on("error", finish);
    socket.on("close", finish);
  });
}

async function record(request) {
  const body = await read(request);
  return {
    Method: request.method,
    Target: request.url,
    Header: pairs(request.rawHeaders),
    Trailer: pairs(request.rawTrailers),
    Body: body.toString("base64"),
    Complete: request.complete,
  };
}

async function play(request, response) {
  const id = request.headers["x-test-call"];
  const script = scripts.get(id);
  if (!scripts.delete(id)) return response.writeHead(501).end("no script, or a second run");
  const result = record(request);
  results.set(id, result);
  if (!script.Early) await result;

  for (const status of script.Interim ?? []) {
    request.socket.write(`HTTP/1.1 ${status} Soon\r\nLink: ${link}\r\n\r\n`);
  }
  const header = [{ Name: "Date", Value: date }, ...(script.Header ?? [])];
  const body = Buffer.alloc(script.Size, "0123456789");
  if (script.Framing === "close") {
    const lines = header.map((field) => `${field.Name}: ${field.Value}\r\n`).join("");
    request.socket.write(`HTTP/1.1 ${script.Status} Fine\r\n${lines}\r\n`, "latin1");
    return request.socket.end(body);
  }
  if (script.Framing === "length") header.push({ Name: "Content-Length", Value: script.Size });
  response.writeHead(script.Status, header.flatMap((field) => [field.Name, field.Value]));
  if (script.Early === "head") {
    response.write(Buffer.alloc(0));
    await result;
  }
  response.addTrailers((script.Trailer ?? []).map((field) => [field.Name, field.Value]));
  response.end(body);
}

async function control(request, response) {
  const id = request.url.slice(1);
  if (request.method === "PUT") scripts.set(id, JSON.parse(await read(request)));
  const result = await results.get(id);
  results.delete(id);
  response.end(JSON.stringify(result ?? null));
}

// Node throws on a reply that it will not send, such as one that declares trailers to HTTP/1.0.
const server = http.createServer((request, response) => play(request, response).catch(() => request.socket.destroy()));
server.listen(port, "127.0.0.1", () => {
  http.createServer({ keepAliveTimeout: 0 }, control).listen(controlPort, "127.0.0.1", () => console.log("ready"));
});
