import { existsSync, readdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve } from "node:path";
import { MANIFEST_FILE, Manifest, validate } from "@rejoin/protocol";
import { SDK_FOLDER } from "./paths.ts";

const PANEL = `import { openMessage } from "@rejoin/plugin-sdk";
import { FeedFooter, render, useMessages } from "@rejoin/plugin-sdk/react";
import "./panel.css";

function Panel() {
  const feed = useMessages({ roles: ["user"], pageSize: 20 });
  return (
    <main>
      {feed.messages.toReversed().map((message) => (
        <button type="button" key={message.id} onClick={() => openMessage(message.id)}>
          {message.text}
        </button>
      ))}
      <FeedFooter feed={feed}>{feed.messages.length === 0 && "No prompts yet."}</FeedFooter>
    </main>
  );
}

render(<Panel />);
`;

const STYLE = `main > button {
  display: block;
  width: 100%;
  min-height: 44px;
  padding: 0 16px;
  overflow: hidden;
  border-bottom: 1px solid var(--rejoin-line);
  text-align: start;
  text-overflow: ellipsis;
  white-space: nowrap;
}
`;

/** Writes a working plugin, named after its folder. It never writes over anything. */
export async function createStarter(folder: string): Promise<Manifest> {
  if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error(`${folder} is not empty.`);
  const name = basename(resolve(folder));
  const id =
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "panel";
  const title = name.replace(/[-_]+/g, " ").replace(/^./, (letter) => letter.toUpperCase());
  const manifest = validate(Manifest, { id, title, entry: "panel.tsx", capabilities: ["read:messages"] });

  // For the editor alone: it points at the types of the SDK that bundling will use.
  const types = dirname(createRequire(join(SDK_FOLDER, "package.json")).resolve("@types/react/package.json"));
  const paths = {
    "@rejoin/plugin-sdk": [join(SDK_FOLDER, "src/index.ts")],
    "@rejoin/plugin-sdk/react": [join(SDK_FOLDER, "src/react.tsx")],
    "@rejoin/protocol": [join(SDK_FOLDER, "../protocol/src/index.ts")],
    react: [types],
    "react/*": [join(types, "*")],
  };
  const language = { target: "esnext", module: "preserve", jsx: "react-jsx", strict: true, skipLibCheck: true };
  const bundled = { noEmit: true, allowImportingTsExtensions: true, noUncheckedSideEffectImports: false };

  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const files = {
    [MANIFEST_FILE]: json(manifest),
    "panel.tsx": PANEL,
    "panel.css": STYLE,
    "tsconfig.json": json({ compilerOptions: { ...language, ...bundled, paths } }),
  };
  await mkdir(folder, { recursive: true });
  for (const [file, text] of Object.entries(files)) await writeFile(join(folder, file), text);
  return manifest;
}
