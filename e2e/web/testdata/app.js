const app = require("express")();
app.set("trust proxy", true);
app.get("/old", (_, reply) => reply.redirect("/items"));
app.get("/items", (_, reply) => reply.send("the items"));
app.get("/host", (request, reply) => reply.send(request.get("x-forwarded-host")));
app.listen(process.env.PORT, "127.0.0.1");
