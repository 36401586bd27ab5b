import { createHash } from "node:crypto";
import { brotliCompressSync } from "node:zlib";
import { API_PREFIX, exportRoute, Op, routes, WireError } from "@rejoin/protocol";
import { ClaudeLines } from "@rejoin/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { asText, nearly, runs } from "./arbitraries.ts";
import { bearer, shareServer } from "./edge-rig.ts";

const rig = shareServer();

/** Made afresh for each route, since an input that happens to be sound may delete them. */
async function realValues() {
  const { server } = rig;
  const conversationId = await rig.newConversation();
  const { user, token } = await server.api("POST", "/users", { name: "Guest" });
  const lines = new ClaudeLines();
  const bytes = Buffer.from(lines.chat("q", "qq"));
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const chunk = { offset: 0, size: bytes.length, sha256, brotli: brotliCompressSync(bytes).toString("base64") };
  const file = { agent: "claude", sourceId: lines.id, sidecar: null };
  const path = `q/${lines.id}.jsonl`;
  const unknown = { parentSourceId: null, base: null, workspace: null, branch: null, project: null, title: null };
  const source = { ...unknown, sessionId: lines.id, path, ownPath: path };
  await server.api("POST", "/imports/files", { file, source, revision: 1, held: 0, chunk });
  const known = {
    conversationId: [conversationId, conversationId, conversationId, rig.bystanderId],
    id: ["m1", "live", "t1", "q", lines.id],
    messageId: ["m1", "live"],
    around: ["m2"],
    turnId: ["t1"],
    userId: [user.id, "owner"],
    pluginId: ["usage"],
    entry: ["q.js"],
    file: [file],
    chunk: [chunk],
    sha256: [sha256],
    revision: [1, 1, 2],
    ops: z.array(Op),
  };
  return { known, guestToken: token };
}

const escaped = (value) => encodeURIComponent(String(typeof value === "object" ? "q" : value).toWellFormed());

// It takes no input, and would take the server away from the other tests.
const { restartServer: _, ...fuzzed } = { ...routes, export: exportRoute };

test.for(Object.entries(fuzzed))("%s fails only as the protocol says", async ([, route]) => {
  const { known, guestToken } = await realValues();
  const inputs = nearly(route.input, known);
  const tokens = fc.constantFrom(...Array(8).fill(rig.server.token), guestToken);
  const requests = inputs.chain((input) => fc.tuple(fc.constant(input), asText(fc.constant(input)), tokens));

  await fc.assert(
    fc.asyncProperty(requests, async ([input, body, token]) => {
      const path = route.path.replace(/:(\w+)/g, (_, name) => escaped(input[name]));
      const query = Object.entries(input).map(([name, value]) => `${name}=${escaped(value)}`);
      const isGet = route.method === "GET";
      const url = `${rig.server.url}${API_PREFIX}${path}${isGet ? `?${query.join("&")}` : ""}`;
      // Node itself refuses a longer one, with 431.
      fc.pre(url.length < 15_000);
      const response = await fetch(url, { method: route.method, headers: bearer(token), body: isGet ? null : body });
      const text = await response.text();
      expect(response.status, `${text}\n${rig.server.log}`).toBeLessThan(500);
      if (!response.ok) WireError.parse(JSON.parse(text).error);
      else route.reply?.parse(JSON.parse(text));
    }),
    runs(Object.keys(route.input.shape).length > 0 ? 50 : 5),
  );
});
