import { put, TestServer } from "@rejoin/testing";
import { afterAll, beforeAll, expect, test } from "vitest";

let server;
beforeAll(async () => {
  server = await TestServer.start();
});
afterAll(() => server.destroy());

const search = async (...args) => (await server.command(["search", ...args])).stdout;
const indexed = (word) => expect.poll(async () => (await server.api("GET", `/search?q=${word}`)).hits).toHaveLength(1);

test("search finds a conversation by its title alone, and names each conversation once", async () => {
  await server.create({ id: "titled", title: "Quokka census" });
  await server.create({ id: "neither", title: "Wombats" });
  await server.write(await server.create({ id: "both", title: "More quokkas" }), put("m", "Count each quokka"));
  await indexed("quokka");

  expect(await search("quokka")).toMatch(
    /^Quokka census \(titled[^\n]*\)\n\nMore quokkas \(both[^\n]*\)\n[^\n]+Count each quokka\n$/,
  );
  expect(JSON.parse(await search("census", "--json"))).toMatchObject({ hits: [], titled: [{ id: "titled" }] });
  expect(await search("census", "--agent", "claude")).toBe("Nothing matches.\n");
});

test("a project is named by its folder, and not by a part of that name", async () => {
  await server.write(await server.create({ workspace: "/no/such/folder" }), put("m", "About numbats"));
  await indexed("numbats");
  expect(await search("about", "--project", "folder")).toContain("numbats");
  expect((await server.command(["search", "about", "--project", "older"])).stderr).toContain('no project "older"');
});

test("every matching title is listed, unless a limit is given", async () => {
  await Promise.all(Array.from({ length: 210 }, (_, n) => server.create({ title: `Dingo ${n}` })));
  expect(new Set((await search("dingo")).match(/^Dingo \d+/gm)).size).toBe(210);
  expect((await search("dingo", "--limit", "3")).match(/^Dingo/gm)).toHaveLength(3);
});
