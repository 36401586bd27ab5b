import type { NextConfig } from "next";
import { PHASE_DEVELOPMENT_SERVER } from "next/constants";

export default function config(phase: string): NextConfig {
  return {
    // `npm run typecheck` does this, and `npm start` should not wait for it.
    typescript: { ignoreBuildErrors: true },
    // A hash of the sources, so that servers built apart agree, and an open page can tell when it is outdated.
    generateBuildId: () => process.env.TURBO_HASH ?? null,
    devIndicators: false,
    agentRules: false,
    experimental: { agentUpgrade: false },
    // The app is one page that reads its own path. In production the server answers each path with the export.
    ...(phase === PHASE_DEVELOPMENT_SERVER
      ? { allowedDevOrigins: ["127.0.0.1"], rewrites: async () => [{ source: "/:path+", destination: "/" }] }
      : { output: "export" }),
  };
}
