// Writes Brotli and gzip beside each script and stylesheet, at levels that are too slow to use on each request.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";
import zopfli from "@gfx/zopfli";

const FOLDER = "out/_next/static";
/** At the highest level, Mermaid alone would take longer than the rest of the build. */
const LARGE_BYTES = 1_000_000;
const QUICKER = { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } };
const page = await readFile("out/index.html", "utf8");

async function compress(path) {
  const bytes = await readFile(path);
  await writeFile(`${path}.br`, await promisify(brotliCompress)(bytes, bytes.length > LARGE_BYTES ? QUICKER : {}));
  // Over plain HTTP a browser takes only gzip. Zopfli's is 3% smaller and slow to make, so it is for the first load.
  const gzipped = page.includes(basename(path))
    ? zopfli.gzipAsync(bytes, { numiterations: 3 })
    : promisify(gzip)(bytes, { level: 9 });
  await writeFile(`${path}.gz`, await gzipped);
}

const names = await readdir(FOLDER, { recursive: true });
await Promise.all(names.filter((name) => /\.(js|css)$/.test(name)).map((name) => compress(`${FOLDER}/${name}`)));
