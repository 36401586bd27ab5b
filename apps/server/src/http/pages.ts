import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import type { Store } from "@rejoin/store";
import { Hono, type MiddlewareHandler } from "hono";
import { compress } from "hono/compress";
import { etag, RETAINED_304_HEADERS } from "hono/etag";
import { PAGES_FOLDER } from "../paths.ts";
import { PANEL_HEADERS, panelPage } from "./panel-page.ts";

/** The web app is one exported page, which reads its own path. */
const APP_PATHS = ["/", "/c/:id", "/new/:id", "/gone", "/trash", "/settings", "/sign-in"];
/** Their names stay the same from build to build. */
const APP_FILES = ["/sw.js", "/build.json", "/manifest.webmanifest", "/icon.svg", "/:icon{[a-z0-9-]+\\.png}"];

export function createPages(store: Store): Hono {
  const pages = new Hono();
  pages.use(compress());

  pages.on("GET", APP_PATHS, async (http) => {
    const html = await readFile(join(PAGES_FOLDER, "index.html"), "utf8");
    return http.html(html, 200, { "Cache-Control": "no-cache", "Content-Security-Policy": policyFor(html) });
  });
  const revalidated = etag({ retainedHeaders: [...RETAINED_304_HEADERS, "content-security-policy"] });
  pages.get("/panels/:id{[a-z0-9-]+}/:digest{[0-9a-f]+}", revalidated, async (http) => {
    const { id, digest } = http.req.param();
    const built = await store.plugins.findBuild(id, digest);
    return built ? http.html(panelPage(built), 200, PANEL_HEADERS) : http.notFound();
  });
  const files = serveStatic({ root: PAGES_FOLDER, precompressed: true });
  pages.get("/_next/static/*", cached("public, max-age=31536000, immutable"), files);
  pages.on("GET", APP_FILES, cached("no-cache"), files);
  return pages;
}

function cached(policy: string): MiddlewareHandler {
  return async (http, next) => {
    await next();
    if (http.res.ok) http.header("Cache-Control", policy);
  };
}

/** Whatever a conversation contains, the page runs only its own scripts and loads nothing from elsewhere. */
function policyFor(html: string): string {
  const inlineScripts = [...html.matchAll(/<script[^>]*>([^<][\s\S]*?)<\/script>/g)].map(
    ([, source = ""]) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`,
  );
  return [
    "default-src 'self'",
    `script-src 'self' ${inlineScripts.join(" ")}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    // This is what stops a panel navigating itself to another site, with what it has read in the URL.
    "frame-src 'self'",
    "object-src 'none'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}
