/** Which of our packages each may import. Data goes one way: store → gateway → client → react → web. */
const MAY_IMPORT = {
  "packages/protocol": [],
  "packages/store": ["protocol"],
  "packages/gateway": ["protocol", "store"],
  "packages/agents": ["protocol", "store"],
  "packages/client": ["protocol"],
  "packages/react": ["protocol", "client"],
  "packages/testing": ["protocol"],
  "apps/server": ["protocol", "store", "gateway", "agents", "client"],
  "apps/web": ["protocol", "client", "react"],
};
const IN_BROWSER = "^(packages/(protocol|client|react)|apps/web)/src/";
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
          pathNot: ["/node_modules/", `^${folder}/`, ...allowed.map((name) => `^packages/${name}/src/index\\.ts$`)],
        },
      ),
    ),
    rule(
      "package-without-rules",
      { path: `${OURS}[^/]+/src/`, pathNot: Object.keys(MAY_IMPORT).map((f) => `^${f}/`) },
      {},
    ),
    rule("no-node-in-the-browser", { path: IN_BROWSER }, { dependencyTypes: ["core"] }),
    rule("no-framework-in-the-client", { path: "^packages/client/src/" }, { path: "node_modules/(react|@tanstack)/" }),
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
