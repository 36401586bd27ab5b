import { Backups, Importers } from "@rejoin/backups";
import { Gateway, Grants, HttpLinks, Intake, type ReadRoute, SocketLimit, WebSocketEndpoint } from "@rejoin/gateway";
import { Hosts } from "@rejoin/hosts";
import { findLivingServer, localIdentityOf, publishAddress } from "@rejoin/link/node";
import { Notifier, WebPush } from "@rejoin/notifications";
import { type Clock, type ResumeDecision, repeat } from "@rejoin/protocol";
import { Store } from "@rejoin/store";
import { AgentSettings } from "@rejoin/turns";
import type { Logger } from "pino";
import { Archiver } from "./backup/archiver.ts";
import { assertNotVanished, withRemedy } from "./backup/way-back.ts";
import { installBundledPlugins } from "./bundled-plugins.ts";
import { drain } from "./drain.ts";
import type { ServerEnvironment } from "./environment.ts";
import { currentHostBuild } from "./host/current-build.ts";
import { createApp, toRequestListener } from "./http/app.ts";
import { readFollowed } from "./http/followed-reads.ts";
import { Listener } from "./http/listener.ts";
import { Site } from "./http/site.ts";
import { upgradeHandler } from "./http/upgrade.ts";
import { Identity, newSecret, OWNER } from "./identity.ts";
import { machineNameOf } from "./machine.ts";
import { Metrics } from "./metrics.ts";
import { decideResume, type ResumeRequest } from "./resume-decision.ts";
import { watchSaving } from "./save-watch.ts";
import type { Services } from "./services.ts";
import { sweepTrash } from "./trash-sweep.ts";

/** With the delivery that follows, this keeps a busy stream's tokens within 100 ms of their readers. */
const MAX_GATHER_MS = 70;
const ATTACHMENT_SWEEP_MS = 60 * 60_000;

export interface ServerOptions extends ServerEnvironment {
  port: number;
  host: string;
  publicUrl?: URL;
  allowOrigin?: string[];
  dataDir: string;
  workspace: string;
  clock: Clock;
  log?: Logger;
  /** The owner has asked for a restart. */
  onRestart?(): void;
  onError(error: unknown): void;
}

export interface RunningServer {
  url: string;
  hosts: Hosts;
  createSignInLink(): Promise<string>;
  decideResume(request: Omit<ResumeRequest, "userId" | "workspace">): Promise<ResumeDecision>;
  /** Tells load balancers and other servers that it is going, and gives its turns time to end. It goes on serving. */
  drain(patienceMs: number): Promise<void>;
  close(): Promise<void>;
}

/** Wires the packages together. They stop in the reverse of the order in which they start. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, port, dataDir, workspace, databaseUrl, ownerToken, clock, log } = options;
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
      ownerId: OWNER.id,
      maxGatherMs: MAX_GATHER_MS,
      beforeUpgrade: archiver ? (dump) => archiver.archive("before-upgrade", dump) : undefined,
      onError,
    });
    started.push(() => store.close());
    await store.hints.start();
    const machine = machineNameOf(dataDir);
    await store.roster.join(machine);

    await installBundledPlugins(store);
    const localToken = newSecret();
    const grants = new Grants(await store.settings.initialize("grantKey", newSecret()), clock);
    const identity = await Identity.open(store, ownerToken ? [localToken, ownerToken] : [localToken], grants);

    const read: ReadRoute = (...wanted) => readFollowed(services, ...wanted);
    const gateway = new Gateway({ store, grants, clock, read, onError });
    const links = new HttpLinks(store, clock);
    started.push(() => links.close());
    const intake = new Intake();
    const sockets = new WebSocketEndpoint(gateway, clock, intake);
    started.push(() => gateway.drain().then(() => sockets.drain()));

    // Before the hosts, whose first sweep can interrupt a turn.
    const push = new WebPush({ store, origins: options.pushOrigins, publicUrl: options.publicUrl });
    const notifier = new Notifier({ store, push, clock, onError });
    started.push(() => notifier.close());

    const backups = await Backups.open({ store, ownerId: OWNER.id, clock, onError });
    const importers = new Importers({ backups, store, clock, onError });
    started.push(async () => void (await Promise.all([importers.close(), backups.close()])));
    for (const news of [importers.changed, store.search.index.progressed])
      news.add(() => gateway.outdate("imports", OWNER.id));
    importers.followingChanged.add(() => gateway.outdate("conversations", OWNER.id));
    for (const list of ["conversations", "agents"] as const)
      backups.problemsChanged.add(() => gateway.outdate(list, OWNER.id));
    backups.losses.announced.add((lost) => notifier.tellOfLoss(OWNER.id, lost));
    await store.search.index.start();
    backups.start();

    const agents = new AgentSettings({ store, fromEnvironment: options.model, clock, onError });
    started.push(() => agents.models.close());
    agents.models.changed.add(() => gateway.outdate("agents"));
    const local = { ...localIdentityOf(dataDir), name: machine, workspace };
    const hosts = await Hosts.open({
      store,
      agents,
      backups,
      importers,
      local,
      currentBuild: currentHostBuild,
      clock,
      onError,
    });
    started.push(() => hosts.close());
    hosts.changed.add(() => gateway.outdate("hosts"));
    for (const list of ["agents", "imports"] as const) hosts.changed.add(() => gateway.outdate(list, OWNER.id));
    hosts.links.agentsChanged.add(() => gateway.outdate("agents", OWNER.id));
    hosts.panes.changed.add(() => gateway.outdate("panes", OWNER.id));

    metrics.watch(store, gateway, hosts);
    const site = new Site(host, options.publicUrl ?? null, options.allowOrigin);
    const services: Services = {
      store,
      identity,
      grants,
      gateway,
      links,
      intake,
      socketLimit: new SocketLimit(OWNER.id),
      agents,
      hosts,
      backups,
      importers,
      archiver,
      push,
      notifier,
      site,
      workspace,
      dataDir,
      draining: draining.signal,
      clock,
      metrics,
      log,
      onRestart: options.onRestart,
      onError,
    };
    const listener = new Listener(toRequestListener(createApp(services)));
    listener.http.on("upgrade", upgradeHandler(services, sockets));
    const url = await listener.open(host, port);
    started.push(() => listener.close());

    store.guardDisk();
    started.push(watchSaving(store, gateway, clock));
    started.push(repeat(clock, ATTACHMENT_SWEEP_MS, () => store.attachments.sweep().catch(onError)));
    started.push(sweepTrash(store, clock, onError));
    archiver?.startDaily((sink) => store.dump(sink));
    started.push(() => archiver?.close());

    const address = { url, token: localToken };
    started.push(publishAddress(dataDir, address));
    // Servers on PostgreSQL can share a folder, and its host needs the address of one that is still there.
    started.push(
      store.roster.refreshed.add(() => void (findLivingServer(dataDir) ?? publishAddress(dataDir, address))),
    );
    const createSignInLink = async (): Promise<string> =>
      (await identity.createLink("signIn", site.linkOrigin(url), OWNER.id)).url;
    log?.info({ url, host: machine, database: store.exclusive ? "embedded" : "postgresql" }, "started");
    return {
      url,
      hosts,
      async drain(patienceMs) {
        log?.info({ turns: hosts.turns.runningCount, sockets: gateway.socketCount }, "draining");
        draining.abort();
        await drain(store, hosts, clock, patienceMs);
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
