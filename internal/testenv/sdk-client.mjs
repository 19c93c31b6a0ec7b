// Calls the tool "echo", or each server's at an organisation's URL, with the official TypeScript SDK and prints each answer.
// Arguments: proxy URL, then either a token, or a session cookie and the consent page's form for OAuth.
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [address, secret, form] = process.argv.slice(2);
const held = {};
const redirectUrl = "http://localhost:7777/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => held.client,
  saveClientInformation: (client) => void (held.client = client),
  tokens: () => held.tokens,
  saveTokens: (tokens) => void (held.tokens = tokens),
  codeVerifier: () => held.verifier,
  saveCodeVerifier: (verifier) => void (held.verifier = verifier),
  async redirectToAuthorization(page) {
    const reply = await fetch(page, { method: "POST", redirect: "manual", headers: { cookie: secret }, body: new URLSearchParams(form) });
    if (reply.status !== 303) throw new Error(await reply.text());
    held.code = new URL(reply.headers.get("location")).searchParams.get("code");
  },
};
const options = form ? { authProvider } : { requestInit: { headers: { Authorization: `Bearer ${secret}` } } };
const newTransport = () => new StreamableHTTPClientTransport(new URL(address), options);
const newClient = () => new Client({ name: "test", version: "1" });

if (form) {
  const first = newTransport();
  await newClient().connect(first).catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  await first.finishAuth(held.code);
}
const client = newClient(), transport = newTransport();
await client.connect(transport);
const { tools } = await client.listTools();
for (const message of ["one", "two"]) {
  for (const { name } of tools.filter(({ name }) => /(^|__)echo$/.test(name))) {
    console.log((await client.callTool({ name, arguments: { message } })).content[0].text);
  }
  // The test may replace a node now.
  if (message === "one" && process.env.MIDWAY) await fetch(process.env.MIDWAY);
  if (form && message === "one") held.tokens = { ...held.tokens, access_token: "lapsed" }; // The SDK must refresh.
}
await transport.terminateSession();
await client.close();
