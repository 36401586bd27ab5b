import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { bundlePlugin } from "@rejoin/plugins";

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const name of readdirSync("src")) {
  writeFileSync(`dist/${name}.json`, JSON.stringify(await bundlePlugin(`src/${name}`)));
}
