// A real OIDC provider. Its sign-in page asks for an account and no password.

import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const CLIENT = { id: "weir", secret: randomBytes(16).toString("hex") };

const ACCOUNTS: Record<string, { email_verified: boolean; groups: string[] }> = {
  operator: { email_verified: true, groups: ["staff", "platform"] },
  newcomer: { email_verified: true, groups: ["staff"] },
  unverified: { email_verified: false, groups: ["platform"] },
};

const PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<main><form><input name="account" aria-label="Account"><button>Continue</button><button name="deny">Deny</button></form></main>`;

/** It is at `localhost`, which for a browser is another site than a console at 127.0.0.1. */
export async function startProvider(redirect: string) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://localhost:${(server.address() as AddressInfo).port}`;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [redirect] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomBytes(16).toString("hex")] },
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    // The built-in pages load fonts from the internet.
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, ...ACCOUNTS[sub] }),
    }),
  });
  const protocol = provider.callback();
  server.on("request", (request, response) => {
    void (request.url?.startsWith("/interaction/") ? interact(provider, request, response) : protocol(request, response));
  });
  const stop = async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
  return { issuer, stop };
}

async function interact(provider: Provider, request: IncomingMessage, response: ServerResponse) {
  const answer = new URL(request.url ?? "", provider.issuer).searchParams;
  const accountId = answer.get("account");
  if (accountId === null) return void response.setHeader("content-type", "text/html").end(PAGE);
  if (answer.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
  grant.addOIDCScope("openid email groups");
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}
