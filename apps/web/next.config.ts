import type { NextConfig } from "next";
import { PHASE_DEVELOPMENT_SERVER } from "next/constants";

/**
 * Next gives the browser its CommonJS build, from which nothing unused can be dropped. These pick its ES modules, which it
 * uses itself for the edge runtime. Another `next/…` that the page imports belongs here too, or it brings second copies.
 */
const NEXT_AS_ES_MODULES = {
  "next/dist/client/next-turbopack.js": { browser: "next/dist/esm/client/next-turbopack.js" },
  "next/head": { browser: "next/dist/esm/shared/lib/head.js" },
  "next/router": { browser: "next/dist/esm/client/router.js" },
  // The ES modules import this, and have no copy of it.
  "../build/polyfills/polyfill-module": { browser: "next/dist/build/polyfills/polyfill-module.js" },
};

const LEFT_OUT = {
  // Every Zod schema has a method that writes JSON Schema, which the page never calls.
  "../core/to-json-schema.js": { browser: "./src/lib/left-out.ts" },
  "../core/json-schema-processors.js": { browser: "./src/lib/nothing.cjs" },
  // For rewrites and redirects, which an export cannot have. It is CommonJS, so an unused import keeps it.
  "next/dist/compiled/path-to-regexp": { browser: "./src/lib/left-out.ts" },
};

export default function config(phase: string): NextConfig {
  return {
    // `npm run typecheck` does this, and `npm start` should not wait for it.
    typescript: { ignoreBuildErrors: true },
    // A hash of the sources, so that servers built apart agree, and an open page can tell when it is outdated.
    generateBuildId: () => process.env.TURBO_HASH ?? null,
    devIndicators: false,
    agentRules: false,
    experimental: {
      agentUpgrade: false,
      // It tells the App Router's paths from the Pages Router's, and there are none of the first.
      clientRouterFilter: false,
      // A chunk that is minified whole compresses better than one minified module by module.
      turbopackMinifyBeforeChunking: false,
    },
    // The app is one page that reads its own path. In production the server answers each path with the export.
    ...(phase === PHASE_DEVELOPMENT_SERVER
      ? { allowedDevOrigins: ["127.0.0.1"], rewrites: async () => [{ source: "/:path+", destination: "/" }] }
      : { output: "export", turbopack: { resolveAlias: { ...NEXT_AS_ES_MODULES, ...LEFT_OUT } } }),
  };
}
