import {
  API_PREFIX,
  backupRoute,
  downloadRoute,
  exportRoute,
  metricsRoute,
  openApiRoute,
  pictureRoute,
  type Route,
  routes,
  uploadRoute,
  WireError,
} from "@rejoin/protocol";
import * as z from "zod";
import manifest from "../../../../package.json" with { type: "json" };

type JsonSchema = z.core.JSONSchema.BaseSchema;
type Described = Omit<Route, "input" | "reply"> &
  Partial<Pick<Route, "input" | "reply">> & { mediaTypes?: string[]; takesFile?: true };

const ALL_ROUTES: Record<string, Described> = {
  ...routes,
  exportConversation: { ...exportRoute, mediaTypes: ["text/markdown", "application/json"] },
  uploadAttachment: { ...uploadRoute, takesFile: true },
  downloadAttachment: { ...downloadRoute, mediaTypes: ["*/*"] },
  getPicture: { ...pictureRoute, mediaTypes: ["image/*"] },
  backUp: { ...backupRoute, mediaTypes: ["application/gzip"] },
  getMetrics: { ...metricsRoute, mediaTypes: ["text/plain"] },
  getOpenApi: { ...openApiRoute, mediaTypes: ["application/json"] },
};

export function toJsonSchema(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      // What only looks at the input's size first says nothing of its shape.
      if (def.type === "pipe" && def.in._zod.def.type === "custom")
        Object.assign(jsonSchema, toJsonSchema(def.out as z.ZodType, io));
      // Any release may add a field.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return converted;
}

/** The OpenAPI 3.1 document, made from the table that the server itself is typed and checked by. */
export function describeApi(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries(ALL_ROUTES)) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(name, route) };
  }
  const error = {
    description: "A refusal or a failure",
    content: json(toJsonSchema(z.object({ error: WireError }), "output")),
  };
  return {
    openapi: "3.1.0",
    info: { title: "Rejoin", description: manifest.description, version: manifest.version },
    servers: [{ url: API_PREFIX }],
    security: [{ bearer: [] }],
    paths,
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } }, responses: { Error: error } },
  };
}

function operationOf(
  name: string,
  { method, path, input, reply, ownerOnly, tokenAccess, mediaTypes = [], takesFile }: Described,
): object {
  const { properties = {}, required = [] } = input ? toJsonSchema(input, "input") : {};
  const inPath = path.match(/(?<=:)\w+/g) ?? ([] as string[]);
  const fields = Object.entries(properties);
  const inBody = method === "GET" || takesFile ? [] : fields.filter(([field]) => !inPath.includes(field));
  const body = {
    type: "object",
    properties: Object.fromEntries(inBody),
    required: required.filter((field) => !inPath.includes(field)),
  };
  const content = reply
    ? json(toJsonSchema(reply, "output"))
    : Object.fromEntries(mediaTypes.map((type) => [type, {}]));
  return {
    operationId: name,
    ...(ownerOnly && { description: "For the server's owner alone." }),
    ...(tokenAccess && { description: `A conversation's token needs the access "${tokenAccess}".` }),
    ...(name === "signIn" && { security: [] }),
    parameters: fields
      .filter((field) => !inBody.includes(field))
      .map(([field, schema]) => ({
        name: field,
        in: inPath.includes(field) ? "path" : "query",
        required: required.includes(field),
        schema,
      })),
    ...(inBody.length > 0 && { requestBody: { required: body.required.length > 0, content: json(body) } }),
    ...(takesFile && { requestBody: { content: { "*/*": {} } } }),
    responses: { 200: { description: "Success", content }, default: { $ref: "#/components/responses/Error" } },
  };
}

function json(schema: object): object {
  return { "application/json": { schema } };
}
