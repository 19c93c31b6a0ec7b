// npm's oidc-provider, with one client and a sign-in page that takes any name. Like its defaults,
// and many real providers, it gives the address and the groups only at UserInfo.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const server = createServer().listen();
await once(server, "listening");

const provider = new Provider(`http://127.0.0.1:${server.address().port}`, {
  clients: [{ client_id: "toolgate", client_secret: "secret", redirect_uris: [process.argv[2]] }],
  claims: { email: ["email", "email_verified"], groups: ["groups"], profile: ["name"] },
  features: { devInteractions: { enabled: false } }, // its pages load fonts from another host
  renderError: (context, details) => { context.body = details; },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: id, email_verified: true, groups: ["Engineers"] }) }),
});
const serve = provider.callback();

server.on("request", async (request, response) => {
  if (request.url === "/favicon.ico") return response.writeHead(204).end();
  if (!request.url.startsWith("/interaction/")) return serve(request, response);
  if (request.method === "GET") {
    return response.writeHead(200, { "Content-Type": "text/html" }).end(`<form method="post"><input name="login"><button>Continue</button></form>`);
  }
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URLSearchParams(await text(request)).get("login");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
});
