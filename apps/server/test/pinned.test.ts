// Programs written against a release must keep working, so what they can rely on is pinned, one fact to a line.
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Change, ClientFrame, PaneFrame, routes, ServerFrame, ViewerFrame } from "@rejoin/protocol";
import { TestServer } from "@rejoin/testing";
import { Validator } from "@seriousme/openapi-schema-validator";
import ts from "typescript";
import { expect, onTestFinished, test } from "vitest";
import { toJsonSchema } from "../src/http/openapi.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const LIMITS = ["minimum", "maximum", "exclusiveMinimum", "minLength", "maxLength", "maxItems", "pattern", "default"];

async function expectPinned(name, facts) {
  const file = here(`pinned/${name}.txt`);
  const pinned = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  const current = new Set(facts);
  expect(
    pinned.filter((fact) => !current.has(fact)),
    "A released program may rely on these",
  ).toEqual([]);
  await expect(`${[...current].sort().join("\n")}\n`).toMatchFileSnapshot(file);
}

/** What a caller must send is one fact, since adding to it is a break. */
function* factsOf(schema, path, io) {
  const tag = schema.properties?.type?.const;
  const at = tag ? `${path}(${tag})` : path;
  for (const option of schema.anyOf ?? schema.oneOf ?? []) yield* factsOf(option, at, io);
  for (const value of schema.enum ?? []) yield `${at} = ${value}`;
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    if (key !== "type" || !tag) yield* factsOf(field, `${at}.${key}${schema.required?.includes(key) ? "" : "?"}`, io);
  }
  for (const each of [schema.items, schema.additionalProperties]) if (each) yield* factsOf(each, `${at}[]`, io);
  if (schema.anyOf ?? schema.oneOf ?? schema.enum) return;
  const limits = LIMITS.filter((key) => io === "input" && key in schema && schema[key] !== Number.MAX_SAFE_INTEGER);
  const needs = io === "input" && schema.properties ? [`needs ${schema.required?.toSorted() ?? "nothing"}`] : [];
  yield [`${at}: ${schema.type ?? "any"}`, ...limits.map((key) => `${key}=${schema[key]}`), ...needs].join(" ");
}

test("the wire is as it was pinned", async () => {
  const describe = (name, schema, io) => [...factsOf(toJsonSchema(schema, io), name, io)];
  await expectPinned("wire", [
    ...Object.entries({ ClientFrame, ViewerFrame }).flatMap(([name, schema]) => describe(name, schema, "input")),
    ...Object.entries({ ServerFrame, PaneFrame, Change }).flatMap(([name, schema]) => describe(name, schema, "output")),
    ...Object.entries(routes).flatMap(([name, { method, path, ownerOnly, tokenAccess, input, reply }]) => [
      `${name} ${method} ${path} for ${ownerOnly ? "the owner" : "any user"}`,
      ...(tokenAccess ? [`${name} for a token to ${tokenAccess}`] : []),
      ...describe(`${name} input`, input, "input"),
      ...describe(`${name} reply`, reply, "output"),
    ]),
  ]);
});

test("the libraries' exports are as they were pinned", async () => {
  const entries = ["client", "react", "plugin-sdk", "ai-sdk"].flatMap((name) =>
    Object.entries(JSON.parse(readFileSync(here(`../../../packages/${name}/package.json`), "utf8")).exports).map(
      ([path, file]) => [name + path.slice(1), here(`../../../packages/${name}/${file}`)],
    ),
  );
  const { config } = ts.readConfigFile(here("../../../tsconfig.base.json"), ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, here("../../.."));
  const program = ts.createProgram(
    entries.map(([, file]) => file),
    options,
  );
  const checker = program.getTypeChecker();

  // Types are named as the source names them, since the wire's own are pinned above.
  const text = (node) => node?.getText().replace(/\s+/g, " ");
  const isOptional = (node) => Boolean(node.questionToken ?? node.initializer);
  function* factsOfNode(node, at) {
    if (node.parameters) {
      yield `${at}() needs ${node.parameters.filter((one) => !isOptional(one)).length} and gives ${text(node.type) ?? "itself"}`;
      for (const [index, one] of node.parameters.entries()) yield `${at}(${index}): ${text(one.type) ?? "inferred"}`;
    } else if (node.members) {
      yield `${at} ${node.heritageClauses?.map(text).join(" ") ?? ""}`.trim();
      for (const member of node.members) {
        const name = text(member.name) ?? "constructor";
        if (!name.startsWith("#")) yield* factsOfNode(member, `${at}.${name}${member.questionToken ? "?" : ""}`);
      }
    } else yield node.type ? `${at}: ${text(node.type)}` : at;
  }
  const facts = entries.flatMap(([name, file]) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).flatMap((symbol) => {
      const { declarations } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return declarations.flatMap((node) => [...factsOfNode(node, `${name} ${symbol.name}`)]);
    }),
  );
  await expectPinned("exports", facts);
});

test("the OpenAPI document is valid, and has every route with its real schemas", async () => {
  const server = await TestServer.start();
  onTestFinished(() => server.destroy());
  const document = await server.api("GET", "/openapi.json");
  expect(await new Validator().validate(document)).toEqual({ valid: true });
  const operations = Object.values(document.paths).flatMap(Object.values);
  expect(operations.map(({ operationId }) => operationId)).toEqual(expect.arrayContaining(Object.keys(routes)));

  const { parameters, requestBody } = document.paths["/conversations/{conversationId}/writes"].post;
  expect(parameters).toMatchObject([{ name: "conversationId", in: "path", required: true }]);
  const { required, properties } = requestBody.content["application/json"].schema;
  expect([required, properties.ops.items.oneOf.length]).toEqual([["ops"], 4]);
});
