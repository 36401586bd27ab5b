/** Which of our packages each may import. Data goes one way: host → store → gateway → client → react → web. */
const MAY_IMPORT = {
  // Shared.
  "packages/protocol": [],
  "packages/link": ["protocol"],
  "packages/transcripts": ["protocol"],
  // The server's.
  "packages/store": ["protocol", "link"],
  "packages/gateway": ["protocol", "store"],
  "packages/turns": ["protocol", "link", "store"],
  "packages/backups": ["protocol", "store", "transcripts"],
  "packages/hosts": ["protocol", "link", "store", "turns", "backups"],
  "packages/notifications": ["protocol", "store"],
  // A host's. None of these can reach the store.
  "packages/agents": ["protocol", "link", "transcripts"],
  "packages/terminals": ["protocol", "link"],
  "apps/host": ["protocol", "link", "agents", "terminals", "transcripts", "client"],
  // Readers'.
  "packages/client": ["protocol"],
  "packages/react": ["protocol", "client"],
  "packages/ai-sdk": ["protocol", "client"],
  "packages/plugins": ["protocol"],
  "packages/plugin-sdk": ["protocol"],
  "packages/panels": ["plugin-sdk"],
  "packages/testing": ["protocol"],
  // It is also the `rejoin` command, some of whose jobs read and write agents' files.
  "apps/server": [
    "protocol",
    "link",
    "store",
    "gateway",
    "turns",
    "hosts",
    "backups",
    "notifications",
    "plugins",
    "client",
    "agents",
    "transcripts",
  ],
  "apps/bench": ["protocol", "client", "testing", "link", "agents", "host"],
  "apps/simulation": ["protocol", "store", "gateway", "link", "turns", "hosts", "agents", "client", "server", "host"],
  "apps/web": ["protocol", "client", "react"],
};
const IN_BROWSER = "^(packages/(protocol|client|react|ai-sdk|plugin-sdk|panels)|apps/web)/src/";
const OURS = "^(apps|packages)/";

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
      rule(
        `imports-of-${folder}`,
        { path: `^${folder}/src/` },
        {
          path: OURS,
          pathNot: [
            "/node_modules/",
            `^${folder}/`,
            // `rejoin service install --host-only` pairs the machine as a host does, and takes nothing else of one.
            ...(folder === "apps/server" ? ["^apps/host/src/start/pair\\.ts$"] : []),
            ...allowed.map((name) => `${OURS}${name}/src/(index\\.ts|node\\.ts|react\\.tsx)$`),
          ],
        },
      ),
    ),
    rule(
      "package-without-rules",
      { path: `${OURS}[^/]+/src/`, pathNot: Object.keys(MAY_IMPORT).map((f) => `^${f}/`) },
      {},
    ),
    rule("no-node-in-the-browser", { path: IN_BROWSER }, { dependencyTypes: ["core"] }),
    rule(
      "the-server-starts-no-process",
      { path: "^packages/(store|gateway|turns|backups|hosts|notifications)/src/" },
      { path: "^(node:)?child_process$" },
    ),
    rule("no-framework-in-the-client", { path: "^packages/client/src/" }, { path: "node_modules/(react|@tanstack)/" }),
    // Its code goes into every panel, so it takes types from the protocol and nothing else.
    rule(
      "small-sdk",
      { path: "^packages/plugin-sdk/src/" },
      { path: "^packages/protocol/", dependencyTypesNot: ["type-only"] },
    ),
    rule("no-cycles", {}, { circular: true }),
    rule("resolvable", {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^(apps|packages)/[^/]+/(dist|out|\\.next|node_modules|next-env)" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
  },
};
