import { join } from "node:path";
import {
  AgentCatalog,
  CodingAgents,
  decideResume,
  type ResumeRequest,
  readPreferences,
  TurnRunner,
} from "@rejoin/agents";
import { Backups, Imports, Projects } from "@rejoin/backups";
import { Gateway, Grants, WebSocketEndpoint } from "@rejoin/gateway";
import { Notifier, WebPush } from "@rejoin/notifications";
import type { Clock, ResumeDecision } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import { Terminals } from "@rejoin/terminals";
import { isRunning } from "@rejoin/transcripts";
import type { Logger } from "pino";
import { Archiver } from "./backup/archiver.ts";
import { assertNotVanished, withRemedy } from "./backup/way-back.ts";
import { installBundledPlugins } from "./bundled-plugins.ts";
import type { ServerEnvironment } from "./environment.ts";
import { createApp, toRequestListener } from "./http/app.ts";
import { Listener } from "./http/listener.ts";
import { Site } from "./http/site.ts";
import { upgradeHandler } from "./http/upgrade.ts";
import { Identity, newSecret, OWNER } from "./identity.ts";
import { childEnvironment, thisMachine } from "./machine.ts";
import { Metrics } from "./metrics.ts";
import { Repairs } from "./repairs.ts";
import { watchSaving } from "./save-watch.ts";
import { publishAddress } from "./server-address.ts";
import type { Services } from "./services.ts";

/** With the delivery that follows, this keeps a busy stream's tokens within 100 ms of their readers. */
const MAX_GATHER_MS = 70;

export interface ServerOptions extends ServerEnvironment {
  port: number;
  host: string;
  publicUrl?: URL;
  allowOrigin?: string[];
  dataDir: string;
  workspace: string;
  /** For one command alone. It runs no agent or pane, and follows no folder. */
  forJob?: boolean;
  clock: Clock;
  log?: Logger;
  onError(error: unknown): void;
}

export interface RunningServer {
  url: string;
  createSignInLink(): Promise<string>;
  decideResume(request: Omit<ResumeRequest, "userId" | "workspace">): Promise<ResumeDecision>;
  /** Tells load balancers and other servers that it is going, and gives its turns time to end. It goes on serving. */
  drain(patienceMs: number): Promise<void>;
  close(): Promise<void>;
}

/** Wires the packages together. They stop in the reverse of the order in which they start. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, port, dataDir, workspace, databaseUrl, ownerToken, forJob, clock, log } = options;
  const metrics = new Metrics();
  const onError = (error: unknown): void => {
    metrics.errors.inc();
    options.onError(error);
  };
  const draining = new AbortController();
  const started: (() => void | Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (const stop of started.splice(0).reverse()) await stop();
  };

  try {
    if (!databaseUrl) assertNotVanished(dataDir);
    const archiver = databaseUrl ? null : new Archiver({ dataDir, clock, onError });
    const store = await Store.open({
      location: databaseUrl ? { url: databaseUrl } : { folder: dataDir },
      clock,
      maxGatherMs: MAX_GATHER_MS,
      beforeUpgrade: archiver ? (dump) => archiver.archive("before-upgrade", dump) : undefined,
      onError,
    });
    started.push(() => store.close());
    await store.hints.start();
    const machine = thisMachine(dataDir);
    const hostName =
      forJob || store.exclusive ? machine.host : await store.roster.join(machine.host, process.pid, isRunning);

    await installBundledPlugins(store);
    const localToken = newSecret();
    const grants = new Grants(await store.settings.initialize("grantKey", newSecret()), clock);
    const identity = await Identity.open(store, ownerToken ? [localToken, ownerToken] : [localToken], grants);

    const gateway = new Gateway({ store, grants, clock, onError });
    const sockets = new WebSocketEndpoint(gateway, clock);
    started.push(() => gateway.drain().then(() => sockets.drain()));

    // Before the turns, and so stopped after them: both a start and a quit can interrupt one.
    const push = new WebPush({ store, origins: options.pushOrigins, publicUrl: options.publicUrl });
    const notifier = new Notifier({ store, push, clock, onError });
    started.push(() => notifier.close());

    const backups = await Backups.open({ store, ownerId: OWNER.id, clock, onError });
    const imports = new Imports({ ...machine, backups, store, clock, onError });
    started.push(async () => void (await Promise.all([imports.close(), backups.close()])));
    for (const news of [imports.changed, store.search.index.progressed])
      news.add(() => gateway.outdate("imports", OWNER.id));
    imports.followingChanged.add(() => gateway.outdate("conversations", OWNER.id));
    for (const list of ["conversations", "agents"] as const)
      backups.problemsChanged.add(() => gateway.outdate(list, OWNER.id));
    backups.losses.announced.add((lost) => notifier.tellOfLoss(OWNER.id, lost));
    await store.search.index.start();
    if (!forJob) {
      backups.start();
      await imports.start();
    }
    const projects = new Projects(store, machine.environment, clock);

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
    const turns = forJob
      ? null
      : await TurnRunner.start({ store, findAgent: (id) => agents.find(id), host: hostName, clock, onError });
    started.push(() => turns?.close());

    const terminals = new Terminals({
      store,
      host: hostName,
      env: childEnvironment().env,
      loadPty: () => import("node-pty"),
      isRestoreOn: async () => (await readPreferences(store.settings)).restorePanes,
      clock,
      onError,
    });
    terminals.changed.add(() => gateway.outdate("panes", OWNER.id));
    gateway.revoked.add((credentialId) => terminals.revoke(credentialId));

    if (!forJob) metrics.watch(store, gateway, turns);
    const site = new Site(host, options.publicUrl ?? null, options.allowOrigin);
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
      repairs: new Repairs({ store, imports, coding }),
      projects,
      archiver,
      terminals,
      push,
      notifier,
      site,
      workspace,
      dataDir,
      draining: draining.signal,
      metrics,
      log,
      onError,
    };
    const listener = new Listener(toRequestListener(createApp(services)));
    listener.http.on("upgrade", upgradeHandler(services, sockets));
    const url = await listener.open(host, port);
    started.push(() => listener.close());

    // Only once the port is ours, so that a start which fails runs no pin and spends no capture.
    started.push(() => terminals.quit());
    if (!forJob) await terminals.start(url);

    store.guardDisk();
    started.push(watchSaving(store, gateway, clock));
    if (!forJob) {
      archiver?.startDaily((sink) => store.dump(sink));
      projects.startReview(onError);
      started.push(async () => void (await Promise.all([archiver?.close(), projects.close()])));
    }

    started.push(publishAddress(dataDir, { url, token: localToken }));
    const createSignInLink = async (): Promise<string> =>
      (await identity.createLink("signIn", site.linkOrigin(url), OWNER.id)).url;
    log?.info({ url, host: hostName, database: store.exclusive ? "embedded" : "postgresql" }, "started");
    return {
      url,
      async drain(patienceMs) {
        log?.info({ turns: turns?.runningCount, sockets: gateway.socketCount }, "draining");
        draining.abort();
        await store.roster.markDraining();
        await turns?.drain(patienceMs);
      },
      close,
      createSignInLink,
      decideResume: (request) => decideResume(store, { ...request, userId: OWNER.id, workspace }),
    };
  } catch (error) {
    await close();
    throw databaseUrl ? error : withRemedy(error, dataDir);
  }
}
