import { createDatabase, MockModel, TestServer, TestSocket } from "@rejoin/testing";
import { onTestFinished } from "vitest";

/** Two gateways, started at once on one database. `reach` gives the URL by which the second reaches it. */
export async function startCluster({ reach = (url) => url, flags = [] } = {}) {
  const url = await createDatabase();
  const model = await MockModel.start();
  const servers = await Promise.all(
    [url, await reach(url)].map((one) => TestServer.start({ ...model.env, REJOIN_DATABASE_URL: one }, flags)),
  );
  onTestFinished(async () => {
    await Promise.all(servers.map((server) => server.destroy()));
    model.close();
  });
  return { url, model, a: servers[0], b: servers[1] };
}

export const connect = (server, token = server.token) =>
  TestSocket.open(server.url, { authorization: `Bearer ${token}` });

export async function metric(server, name) {
  const response = await fetch(`${server.url}/api/v1/metrics`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  const line = (await response.text()).split("\n").find((one) => one.startsWith(`${name} `));
  return Number(line?.split(" ").at(-1));
}
