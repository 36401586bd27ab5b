import * as z from "zod";
import { MAX_DATA_DEPTH } from "../limits.ts";
import { BuiltPlugin, Plugin } from "../plugins.ts";
import { Id, JsonObject, Natural } from "../records.ts";
import { nestsWithin, tooLarge } from "../validate.ts";
import { entries, Nothing, type Route } from "./route.ts";

const OfPlugin = z.object({ pluginId: Id });
const OnePlugin = z.object({ plugin: Plugin });

export const pluginRoutes = {
  listPlugins: { method: "GET", path: "/plugins", input: Nothing, reply: z.object({ plugins: z.array(Plugin) }) },
  installPlugin: { method: "POST", path: "/plugins", ownerOnly: true, input: BuiltPlugin, reply: OnePlugin },
  buildPlugin: {
    method: "POST",
    path: "/plugin-builds",
    ownerOnly: true,
    // A plugin's folder: each file in base64, by its path.
    input: z.object({ files: entries(z.string(), z.base64()) }),
    reply: BuiltPlugin,
  },
  updatePlugin: {
    method: "PATCH",
    path: "/plugins/:pluginId",
    ownerOnly: true,
    input: OfPlugin.extend({ enabled: z.boolean() }),
    reply: OnePlugin,
  },
  removePlugin: { method: "DELETE", path: "/plugins/:pluginId", ownerOnly: true, input: OfPlugin, reply: Nothing },

  bindPlugin: {
    method: "POST",
    path: "/plugins/:pluginId/bindings",
    input: OfPlugin.extend({ conversationId: Id }),
    reply: z.object({ binding: z.string(), generation: Natural, expiresIn: z.number() }),
  },
  readPluginStorage: {
    method: "GET",
    path: "/plugins/:pluginId/storage",
    input: OfPlugin,
    reply: z.object({ values: JsonObject }),
  },
  writePluginStorage: {
    method: "PATCH",
    path: "/plugins/:pluginId/storage",
    input: OfPlugin.extend({
      key: z.string(),
      value: z
        .unknown()
        .refine((value) => nestsWithin(value, MAX_DATA_DEPTH), tooLarge("is nested too deeply"))
        .optional(),
    }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;
