import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Api } from "@rejoin/client";
import { COMMAND, endChild, hostPidOf, isRunning, MockModel, TestServer, untilPrinted } from "@rejoin/testing";
import { parse } from "shell-quote";
import { describe, expect, onTestFinished, test } from "vitest";
import { startServiceRig } from "./service-rig.ts";

const TOKEN = "a secret of 32 characters or more".replaceAll(" ", "-");
const refusal = (words) => ({ code: 1, stderr: expect.stringContaining(words) });

describe.each([
  ["linux", "journal"],
  ["darwin", "Library/Logs/rejoin/service.log"],
])("on %s", (platform, logFile) => {
  test("a service has the shell's settings, shows no secret, is updated by another install, and leaves its data", async () => {
    const rig = await startServiceRig(platform);
    const env = { REJOIN_TOKEN: TOKEN, CLAUDE_CONFIG_DIR: join(rig.home, "claude") };
    const installed = await rig.install(["--public-url", "https://rejoin.example.com"], env);
    expect(installed).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Sign in: https://rejoin.example.com/"),
    });
    const first = await rig.status();
    expect(first).toMatchObject({ ok: true, url: `http://127.0.0.1:${rig.port}`, dataDir: rig.dataDir, warnings: [] });
    const api = new Api({ url: first.url, token: TOKEN });
    const { isService, roots } = await api.call("getImportStatus", {});
    expect([isService, roots[0].dir]).toEqual([true, join(rig.home, "claude/projects")]);

    const login = parse(/A sign-in link: rejoin (.*)/.exec(installed.stdout)[1]);
    expect((await rig.rejoin(login)).stdout).toContain("/sign-in#");
    const log = readFileSync(join(rig.home, logFile), "utf8");
    expect(log).toContain("started");
    expect(log + readFileSync(first.file, "utf8")).not.toMatch(new RegExp(`sign-in|${TOKEN}`));
    expect(statSync(first.settingsFile).mode & 0o777).toBe(0o600);

    expect(await rig.install()).toMatchObject({
      stdout: expect.stringContaining("It no longer has: --public-url, REJOIN_TOKEN, CLAUDE_CONFIG_DIR."),
      stderr: "",
    });
    expect(isRunning(first.pid)).toBe(false);
    await expect(api.call("getSession", {})).rejects.toMatchObject({ code: "unauthenticated" });

    const { pid } = await rig.status();
    expect((await rig.rejoin(["service", "uninstall"])).code).toBe(0);
    expect([isRunning(pid), existsSync(first.file), existsSync(first.settingsFile)]).toEqual([false, false, false]);
    expect(existsSync(join(rig.dataDir, "database"))).toBe(true);
    expect(await rig.status()).toEqual({ installed: false, ok: false });
    expect(await rig.rejoin(["service", "uninstall"])).toMatchObject({ code: 0, stdout: "No service is installed.\n" });
  });

  test("a restart replaces the server under a running answer, and an uninstall leaves no host", async () => {
    const rig = await startServiceRig(platform);
    const model = await MockModel.start();
    onTestFinished(() => model.close());
    await rig.install([], { ...model.env, REJOIN_TOKEN: TOKEN });
    const before = await rig.status();
    const api = new Api({ url: before.url, token: TOKEN });
    const conversationId = (await api.call("createConversation", { agent: "model" })).conversation.id;
    await api.call("prompt", { conversationId, id: "p", text: "Go" });
    const call = (await model.calls.take()).say("one ");

    expect((await rig.rejoin(["service", "restart"])).code).toBe(0);
    call.say("two").finish();
    await expect
      .poll(() => api.call("readTurns", { conversationId }))
      .toMatchObject({ turns: [{ status: "completed" }] });
    expect((await api.call("readMessages", { conversationId })).messages[1].text).toBe("one two");
    expect([isRunning(before.pid), await rig.status(), await api.call("listHosts", {})]).toMatchObject([
      false,
      { ok: true, hostPid: hostPidOf(rig.dataDir) },
      { hosts: [{ outdated: false }] },
    ]);
    expect(hostPidOf(rig.dataDir)).toBe(before.hostPid);
    await rig.rejoin(["service", "uninstall"]);
    expect(isRunning(before.hostPid)).toBe(false);
  });

  test("a host alone is paired, kept running with no token in its settings, and says when it has been removed", async () => {
    const rig = await startServiceRig(platform);
    const server = await TestServer.start();
    onTestFinished(() => server.destroy());
    const { host, token } = await server.api("POST", "/hosts", { name: "laptop" });
    const installed = await rig.install(["--host-only"], { REJOIN_URL: server.url, REJOIN_TOKEN: token });
    expect(installed).toMatchObject({ code: 0, stdout: expect.stringContaining("That server can run programs here.") });
    await expect.poll(async () => (await server.api("GET", "/hosts")).hosts[1]).toMatchObject({ online: true });
    const status = await rig.status();
    expect(status).toMatchObject({ ok: true, hostOnly: true, pid: null, url: server.url });
    expect([readFileSync(status.settingsFile, "utf8").includes(token), rig.manager().server?.pid]).toEqual([
      false,
      undefined,
    ]);

    await server.api("DELETE", `/hosts/${host.id}`);
    await expect.poll(() => isRunning(status.hostPid)).toBe(false);
    expect(await rig.rejoin(["service", "restart"])).toMatchObject(refusal("The server has removed this machine"));
  });

  test("install and status say why it did not start", async () => {
    const rig = await startServiceRig(platform);
    const REJOIN_DATABASE_URL = `postgres://user:hunter2@127.0.0.1:${rig.port}/none`;
    expect(await rig.install([], { REJOIN_DATABASE_URL })).toMatchObject(refusal("ECONNREFUSED"));
    const status = await rig.rejoin(["service", "status"]);
    expect(status).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Log: .*Its last start failed.*ECONNREFUSED/s),
    });
    expect(status.stdout).not.toContain("hunter2");
    expect(await rig.install()).toMatchObject({ code: 0, stderr: "" });
  });

  test("nothing is written if the manager cannot be reached", async () => {
    const rig = await startServiceRig(platform);
    rig.setManager({ isUnreachable: true });
    expect(await rig.install()).toMatchObject(refusal("Log in"));
    expect(await rig.status()).toMatchObject({ installed: false });
  });
});

test("a restart keeps the settings, and needs neither the workspace nor the unit to be there", async () => {
  const rig = await startServiceRig("linux");
  rig.setManager({ refusesLinger: true });
  mkdirSync(join(rig.home, "project"));
  const installed = await rig.install(["--workspace", "project"], { REJOIN_TOKEN: TOKEN });
  expect(installed.stdout).toContain("Warning: It stops when you log out");
  const { pid, file, url, settingsFile } = await rig.status();
  const beside = await rig.rejoin(["serve", "--port", "0", "--data-dir", rig.dataDir]);
  expect(beside).toMatchObject(refusal("A service is installed on this data folder"));
  process.kill(pid, "SIGKILL");
  for (const path of [file, join(rig.home, "project")]) rmSync(path, { recursive: true });
  await expect
    .poll(async () => (await rig.status()).problems)
    .toEqual([expect.stringContaining(`${file} is gone`), expect.stringContaining("inactive (dead)")]);

  expect((await rig.rejoin(["service", "restart"])).code).toBe(0);
  expect(await new Api({ url, token: TOKEN }).call("getImportStatus", {})).toMatchObject({ isService: true });

  writeFileSync(settingsFile, TOKEN);
  expect(await rig.rejoin(["service", "status"])).toMatchObject(refusal("(it is not JSON)"));
  expect(await rig.install()).toMatchObject({ code: 0 });
});

test("a variable is copied to the service only if it is named", async () => {
  const rig = await startServiceRig("linux");
  const installed = await rig.install(["--env", "NAMED_KEY"], { NAMED_KEY: "a b$c", OTHER_KEY: "private" });
  expect(installed).toMatchObject({ code: 0 });
  const { variables } = JSON.parse(readFileSync((await rig.status()).settingsFile, "utf8"));
  expect([variables.NAMED_KEY, variables.OTHER_KEY]).toEqual(["a b$c", undefined]);
});

test("a service with no unit for its host, as an earlier release left it, keeps one itself until it is restarted", async () => {
  const rig = await startServiceRig("linux");
  await rig.install([], { REJOIN_TOKEN: TOKEN });
  const { server, host } = rig.manager();
  const { settingsFile } = await rig.status();
  const { program, options, variables } = JSON.parse(readFileSync(settingsFile, "utf8"));
  writeFileSync(settingsFile, JSON.stringify({ program, options, variables }));
  for (const { pid } of [host, server]) process.kill(pid, "SIGKILL");
  rmSync(host.unit);
  rig.setManager({ host: {}, server: { ...server, pid: null } });
  await expect.poll(() => isRunning(server.pid)).toBe(false);
  spawnSync(join(rig.bin, "systemctl"), ["start", "rejoin.service"], { env: { HOME: rig.home }, stdio: "ignore" });
  await expect
    .poll(rig.status)
    .toMatchObject({ ok: true, warnings: [expect.stringContaining("Its agents end whenever")] });
  await expect.poll(() => hostPidOf(rig.dataDir)).toBeDefined();

  await rig.rejoin(["service", "restart"]);
  const status = await rig.status();
  expect(status).toMatchObject({ ok: true, warnings: [] });
  await expect.poll(() => hostPidOf(rig.dataDir)).toBe(status.hostPid);
});

test("a restart knows an earlier release for the service, though its replies lack what is new", async () => {
  const rig = await startServiceRig("linux");
  await rig.install([], { REJOIN_TOKEN: TOKEN });
  const { server } = rig.manager();
  const session = await new Api({ url: `http://127.0.0.1:${rig.port}`, token: TOKEN }).call("getSession", {});
  process.kill(server.pid, "SIGKILL");
  await expect.poll(() => isRunning(server.pid)).toBe(false);
  const answer = `(_, reply) => reply.end('${JSON.stringify({ ...session, isService: true })}')`;
  const earlier = spawn(process.execPath, [
    "-e",
    `http.createServer(${answer}).listen(${rig.port}, "127.0.0.1", () => console.log("up"))`,
  ]);
  onTestFinished(() => endChild(earlier, "SIGKILL"));
  await untilPrinted(earlier, /up/);
  rig.setManager({ server: { ...server, pid: earlier.pid } });
  expect(await rig.rejoin(["service", "restart"])).toMatchObject({ code: 0, stderr: "" });
  expect(earlier.signalCode).toBe("SIGTERM");
});

test("it is refused, with the cause, beside a server in a terminal and with bad settings", async () => {
  const rig = await startServiceRig("linux");
  const server = await TestServer.start();
  onTestFinished(() => server.destroy());
  const { port } = new URL(server.url);
  expect(await rig.install(["--data-dir", server.dataDir])).toMatchObject(refusal(`Another Rejoin, at ${server.url}`));
  expect(await rig.install(["--port", port])).toMatchObject(refusal(`Port ${port} is in use`));
  expect(await rig.install([], { REJOIN_TOKEN: "short" })).toMatchObject(refusal("32 characters"));
  expect(await rig.install([], { REJOIN_URL: server.url })).toMatchObject(refusal("Unset REJOIN_URL"));
  expect(await rig.install(["--env", "SOME_KEY"])).toMatchObject(refusal("SOME_KEY, which is not set"));
  expect(await rig.install([], { PATH: rig.home })).toMatchObject(refusal("There is no systemctl"));
  expect(await rig.status()).toMatchObject({ installed: false });
  expect(await (await startServiceRig("freebsd")).install()).toMatchObject(refusal("needs Linux or macOS"));
});

test("systemd's own parser accepts the unit, and reads its awkward paths as they were meant", async ({ skip }) => {
  skip(spawnSync("systemd-analyze", ["--version"]).status !== 0, "It needs systemd-analyze.");
  const rig = await startServiceRig("linux");
  await rig.install();
  const { file, settingsFile } = await rig.status();
  const verify = (SYSTEMD_LOG_LEVEL, unit = file) =>
    spawnSync("systemd-analyze", ["verify", "--user", unit], {
      env: { HOME: rig.home, XDG_RUNTIME_DIR: rig.bin, SYSTEMD_LOG_LEVEL },
      encoding: "utf8",
    });
  for (const unit of [file, rig.manager().host.unit])
    expect(verify("info", unit)).toMatchObject({ status: 0, stderr: "" });

  const { stdout } = verify("debug");
  // A doubled dollar sign becomes one only as the command is run.
  const words = parse(/Command Line: (.*)/.exec(stdout)[1]).map((word) => word.replaceAll("$$", "$"));
  expect(words).toEqual(["/usr/bin/env", process.execPath, COMMAND, "service", "run", settingsFile]);
  expect(stdout).toContain("\\$\\$HOME");
  for (const line of ["Restart: always", "KillMode: mixed", "Environment: REJOIN_SERVICE=systemd"]) {
    expect(stdout).toContain(line);
  }
});
