import { put, TestServer } from "@rejoin/testing";
import { expect, onTestFinished, test } from "vitest";

test("search finds a conversation by its title alone, and names each conversation once", async () => {
  const server = await TestServer.start();
  onTestFinished(() => server.destroy());
  await server.create({ id: "titled", title: "Quokka census" });
  await server.create({ id: "neither", title: "Wombats" });
  await server.write(await server.create({ id: "both", title: "More quokkas" }), put("m", "Count each quokka"));
  const search = async (...args) => (await server.command(["search", ...args])).stdout;

  await expect
    .poll(() => search("quokka"), { timeout: 20_000 })
    .toMatch(/^Quokka census \(titled[^\n]*\)\n\nMore quokkas \(both[^\n]*\)\n[^\n]+Count each quokka\n$/);
  expect(JSON.parse(await search("census", "--json"))).toMatchObject({ hits: [], titled: [{ id: "titled" }] });
  expect(await search("census", "--agent", "claude")).toBe("Nothing matches.\n");
});
