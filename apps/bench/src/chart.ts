// Draws the figures that `npm run bench -- speed --json FILE` saved.
import { readFileSync, writeFileSync } from "node:fs";
import * as Plot from "@observablehq/plot";
import { Command } from "commander";
import { parseHTML } from "linkedom";
import type { Figure, Results } from "./report.ts";
import { SYSTEM_NAMES, type SystemName } from "./speed/settings.ts";

interface Panel {
  benchmark: string;
  name: string;
  title: string;
  subtitle: string;
}

const panel = (benchmark: string, name: string, title: string, subtitle: string): Panel => ({
  benchmark,
  name,
  title,
  subtitle,
});

const PANELS = [
  panel("streams", "CPU per token", "200 conversations, 2 readers each", "CPU per token; less is better"),
  panel("streams", "CPU per token, with the writer's", "The same load", "With the writer's CPU; less is better"),
  panel("streams", "Write to reader, p99", "The same load", "Write to reader, p99; less is better"),
  panel(
    "capacity",
    "Most with p99 within 250 ms",
    "More and more conversations",
    "With p99 within 250 ms; more is better",
  ),
  panel("fan-out", "CPU per token", "One conversation, 200 readers", "CPU per token; less is better"),
  panel("quiet", "Write to reader, p50", "One quiet conversation", "Write to reader, p50; less is better"),
  panel("catch-up", "Time to catch up", "Catching up 10,000 tokens", "Time; less is better"),
  panel("sockets", "Memory per socket", "5,000 idle sockets", "Memory for each; less is better"),
  panel(
    "sockets",
    "All live after a restart",
    "The same sockets, after a restart",
    "Until all are live; less is better",
  ),
];

const LOOKS: Record<SystemName, { label: string; fill: string }> = {
  rejoin: { label: "Rejoin, PostgreSQL", fill: "#1a9e77" },
  "rejoin-embedded": { label: "Rejoin, embedded", fill: "#7fcdb4" },
  "rejoin-host": { label: "Host, PostgreSQL", fill: "#1a9e77" },
  "rejoin-host-embedded": { label: "Host, embedded", fill: "#7fcdb4" },
  "socket.io": { label: "Socket.IO", fill: "#8c959f" },
  "durable-streams": { label: "Durable Streams", fill: "#8c959f" },
  "resumable-stream": { label: "resumable-stream", fill: "#8c959f" },
  ws: { label: "Plain ws", fill: "#8c959f" },
};

const COLUMNS = 2;
const PANEL_WIDTH = 440;
const PANEL_HEIGHT = 242;
const HEADING_HEIGHT = 46;
const MARGIN = 20;
/** A bar this many times the next longest is cut off, or it would flatten the rest. */
const OUTLIER_RATIO = 5;

// It has a background of its own, since a page's theme need not be the system's, which is all that an image can know.
const STYLE = `
  svg { color: #1f2328; font-family: system-ui, sans-serif }
  .paper { fill: #fff }
  @media (prefers-color-scheme: dark) { svg { color: #e6edf3 } .paper { fill: #0d1117 } }`;

function formatted({ value, unit }: Figure): string {
  return `${value.toLocaleString("en", { maximumSignificantDigits: value < 10 ? 2 : 3 })} ${unit}`;
}

function drawBars(figures: Figure[]): string {
  const [longest = 0, next = 0] = figures.map(({ value }) => value).sort((a, b) => b - a);
  const limit = figures.length > 2 && longest > next * OUTLIER_RATIO ? next * 1.4 : longest;
  const bars = figures.map((figure) => ({
    ...LOOKS[figure.system as SystemName],
    length: Math.min(figure.value, limit),
    text: formatted(figure),
    isCut: figure.value > limit,
  }));
  const place = { x: "length", y: "label" };
  return Plot.plot({
    document: parseHTML("<html></html>").document,
    width: PANEL_WIDTH - MARGIN,
    height: bars.length * 22,
    margin: 0,
    marginLeft: 130,
    marginRight: 112,
    style: { fontSize: "12px" },
    x: { axis: null, domain: [0, limit] },
    y: { label: null, tickSize: 0, domain: bars.map(({ label }) => label), padding: 0.25 },
    color: { type: "identity" },
    marks: [
      Plot.barX(bars, { ...place, fill: "fill" }),
      Plot.text(bars, { ...place, text: "text", textAnchor: "start", dx: 6 }),
      Plot.text(bars, { ...place, filter: "isCut", text: () => "//", dx: -16, fontSize: 20 }),
    ],
  }).outerHTML;
}

function drawChart({ machine, figures }: Results): string {
  const panels = PANELS.map(({ benchmark, name, ...heading }) => ({
    ...heading,
    figures: SYSTEM_NAMES.flatMap((system) =>
      figures.filter((figure) => figure.benchmark === benchmark && figure.name === name && figure.system === system),
    ),
  })).filter(({ figures }) => figures.length > 0);
  const width = COLUMNS * PANEL_WIDTH + MARGIN;
  const height = Math.ceil(panels.length / COLUMNS) * PANEL_HEIGHT + 2 * MARGIN;
  const groups = panels.map(({ title, subtitle, figures }, index) => {
    const [x, y] = [MARGIN + (index % COLUMNS) * PANEL_WIDTH, MARGIN + Math.floor(index / COLUMNS) * PANEL_HEIGHT];
    return `<g transform="translate(${x} ${y})">
      <text y="14" font-size="15" font-weight="600">${title}</text>
      <text y="33" font-size="12" opacity="0.75">${subtitle}</text>
      <g transform="translate(0 ${HEADING_HEIGHT})">${drawBars(figures)}</g>
    </g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" fill="currentColor">
    <title>Rejoin and its peers under the same loads</title>
    <style>${STYLE}</style>
    <rect class="paper" width="100%" height="100%" rx="8"/>
    ${groups.join("\n")}
    <text x="${MARGIN}" y="${height - 14}" font-size="11" opacity="0.75">${machine}. Rejoin's CPU includes its database's. Socket.IO and ws keep nothing on disk. A bar with // is cut short.</text>
  </svg>\n`;
}

new Command("npm run bench:chart --")
  .argument("<figures>", "the file that --json saved")
  .argument("[chart]", "where to write the SVG", "docs/benchmarks.svg")
  .action((figures: string, chart: string) =>
    writeFileSync(chart, drawChart(JSON.parse(readFileSync(figures, "utf8")))),
  )
  .parse();
