// Runs the npm package oidc-provider on loopback. Its own sign-in page takes any password, and the
// people whom it knows are read from a file at each sign-in.
import { readFileSync } from "node:fs";
import Provider from "oidc-provider";

const [port, client, peopleFile] = process.argv.slice(2);

new Provider(`http://localhost:${port}`, {
  clients: [JSON.parse(client)],
  claims: { profile: ["name", "preferred_username"], email: ["email", "email_verified"], groups: ["groups"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, ...JSON.parse(readFileSync(peopleFile))[sub] }),
  }),
}).listen(port, "127.0.0.1", () => console.log("listening"));
