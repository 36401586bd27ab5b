import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import {
  AgentCatalog,
  CodingAgents,
  decideResume,
  type ResumeRequest,
  readPreferences,
  TurnRunner,
} from "@rejoin/agents";
import { Backups, Imports } from "@rejoin/backups";
import { Gateway, Grants, WebSocketEndpoint } from "@rejoin/gateway";
import type { Clock, ResumeDecision } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import { Terminals } from "@rejoin/terminals";
import { installBundledPlugins } from "./bundled-plugins.ts";
import type { ServerEnvironment } from "./environment.ts";
import { createApp } from "./http/app.ts";
import { Site } from "./http/site.ts";
import { upgradeHandler } from "./http/upgrade.ts";
import { Identity, newSecret, OWNER } from "./identity.ts";
import { childEnvironment, thisMachine } from "./machine.ts";
import { publishAddress } from "./server-address.ts";
import type { Services } from "./services.ts";

export interface ServerOptions extends ServerEnvironment {
  port: number;
  host: string;
  publicUrl?: URL;
  dataDir: string;
  workspace: string;
  /** For one command alone. It runs no agent or pane, and follows no folder. */
  forJob?: boolean;
  clock: Clock;
  onError(error: unknown): void;
}

export interface RunningServer {
  url: string;
  createSignInLink(): Promise<string>;
  decideResume(request: Omit<ResumeRequest, "userId" | "workspace">): Promise<ResumeDecision>;
  close(): Promise<void>;
}

/** Wires the packages together. They stop in the reverse of the order in which they start. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, port, dataDir, workspace, databaseUrl, ownerToken, forJob, clock, onError } = options;
  const started: (() => void | Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (const stop of started.splice(0).reverse()) await stop();
  };

  try {
    const store = await Store.open({
      location: databaseUrl ? { url: databaseUrl } : { folder: dataDir },
      clock,
      onError,
    });
    started.push(() => store.close());

    await installBundledPlugins(store);
    const localToken = newSecret();
    const identity = await Identity.open(store, ownerToken ? [localToken, ownerToken] : [localToken]);
    const grants = new Grants(await store.settings.initialize("grantKey", newSecret()), clock);

    const gateway = new Gateway({ store, grants, clock, onError });
    const sockets = new WebSocketEndpoint(gateway, clock);
    started.push(() => {
      gateway.close();
      sockets.close();
    });

    const backups = await Backups.open({ store, ownerId: OWNER.id, clock, onError });
    const imports = new Imports({ ...thisMachine(dataDir), backups, settings: store.settings, clock, onError });
    started.push(async () => void (await Promise.all([imports.close(), backups.close()])));
    for (const news of [imports.changed, store.search.index.progressed])
      news.add(() => gateway.outdate("imports", OWNER.id));
    await store.search.index.start();
    if (!forJob) await imports.start();

    const coding = new CodingAgents({
      store,
      environment: childEnvironment(),
      adaptersFolder: join(dataDir, "adapters"),
      backups: imports,
      clock,
      onError,
    });
    coding.changed.add(() => gateway.outdate("agents", OWNER.id));
    started.push(() => coding.close());
    const agents = new AgentCatalog(store.settings, clock, options.model, coding);
    // Stopped before the gateway, so that readers hear of the turns that a quit interrupts.
    const turns = forJob ? null : await TurnRunner.start({ store, findAgent: (id) => agents.find(id), clock, onError });
    started.push(() => turns?.close());

    const terminals = new Terminals({
      store,
      host: thisMachine(dataDir).host,
      env: childEnvironment().env,
      loadPty: () => import("node-pty"),
      isRestoreOn: async () => (await readPreferences(store.settings)).restorePanes,
      clock,
      onError,
    });
    terminals.changed.add(() => gateway.outdate("panes", OWNER.id));
    gateway.revoked.add((credentialId) => terminals.revoke(credentialId));

    const site = new Site(host, options.publicUrl ?? null);
    const services: Services = {
      store,
      identity,
      grants,
      gateway,
      agents,
      coding,
      turns,
      backups,
      imports,
      terminals,
      site,
      workspace,
      onError,
    };
    const http = createServer(getRequestListener(createApp(services).fetch));
    http.on("upgrade", upgradeHandler(services, sockets));
    const url = await listen(http, host, port);
    started.push(() => http.close().closeAllConnections());

    // Only once the port is ours, so that a start which fails runs no pin and spends no capture.
    started.push(() => terminals.quit());
    if (!forJob) await terminals.start(url);

    started.push(publishAddress(dataDir, { url, token: localToken }));
    const createSignInLink = async (): Promise<string> =>
      (await identity.createLink("signIn", site.linkOrigin(url), OWNER.id)).url;
    return {
      url,
      close,
      createSignInLink,
      decideResume: (request) => decideResume(store, { ...request, userId: OWNER.id, workspace }),
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Gives a URL at which this machine can reach the server. */
async function listen(http: Server, host: string, port: number): Promise<string> {
  try {
    await once(http.listen(port, host), "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${port} is in use. Stop what is using it, or choose another with --port.`);
  }
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(http.address() as AddressInfo).port}`;
}
