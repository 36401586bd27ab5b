import { TestNginx, TestPgBouncer, TestPostgres, TestServer } from "@rejoin/testing";

/** nginx, then some servers, then PgBouncer in transaction mode, then PostgreSQL. */
export async function startStack(serverCount = 1, ...poolerSettings) {
  const postgres = await TestPostgres.start();
  const pooler = await TestPgBouncer.start(postgres.url, ...poolerSettings);
  const servers = [];
  while (servers.length < serverCount) servers.push(await TestServer.start({ REJOIN_DATABASE_URL: pooler.url }));
  const nginx = await TestNginx.start(...servers.map(({ url }) => url));
  async function destroy() {
    for (const part of [nginx, ...servers, pooler, postgres]) await part.destroy();
  }
  return { nginx, servers, pooler, postgres, destroy };
}
