// Made-up sessions, with the envelopes and the repetition that each agent's real files have.
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Prose } from "../prose.ts";

const PROJECTS = 12;

/** One request to the model: what it thought and said, and the tool that it used. */
interface Step {
  reasoning: string;
  reply: string;
  tool: { id: string; name: "Read" | "Edit" | "Bash"; input: object; output: string };
}

interface Writer {
  path: string;
  header(): object[];
  prompt(text: string): object[];
  step(step: Step): object[];
}

interface Session {
  id: string;
  cwd: string;
  prose: Prose;
  now(): string;
}

type CorpusAgent = "claude" | "codex" | "pi";

const WRITERS: Record<CorpusAgent, (session: Session) => Writer> = {
  claude({ id: sessionId, cwd, prose, now }) {
    let parentUuid: string | null = null;
    const line = (type: string, message: object, more?: object): object => {
      const envelope = { parentUuid, isSidechain: false, userType: "external", cwd, sessionId, version: "2.1.200" };
      parentUuid = prose.uuid();
      return { ...envelope, gitBranch: "main", type, message, uuid: parentUuid, timestamp: now(), ...more };
    };
    return {
      path: join(cwd.replace(/[^a-zA-Z0-9]/g, "-"), `${sessionId}.jsonl`),
      header: () => [],
      prompt: (content) => [line("user", { role: "user", content })],
      step({ reasoning, reply, tool: { output, ...call } }) {
        const usage = {
          input_tokens: 4,
          cache_creation_input_tokens: 900,
          cache_read_input_tokens: 30_000,
          output_tokens: 200,
        };
        const response = { id: `msg_${prose.hex(24)}`, type: "message", role: "assistant", model: "bench", usage };
        const blocks = [
          ...(reasoning ? [{ type: "thinking", thinking: reasoning, signature: prose.hex(300) }] : []),
          ...(reply ? [{ type: "text", text: reply }] : []),
          { type: "tool_use", ...call },
        ];
        const result = { role: "user", content: [{ type: "tool_result", tool_use_id: call.id, content: output }] };
        return [
          ...blocks.map((block) =>
            line("assistant", { ...response, content: [block] }, { requestId: `req_${response.id}` }),
          ),
          line("user", result, { toolUseResult: { stdout: output, stderr: "", interrupted: false } }),
        ];
      },
    };
  },

  codex({ id, cwd, prose, now }) {
    let total = 0;
    const line = (type: string, payload: object): object => ({ timestamp: now(), type, payload });
    const said = (role: string, type: string, event: string, text: string): object[] => [
      line("response_item", { type: "message", role, content: [{ type, text }] }),
      line("event_msg", { type: event, message: text }),
    ];
    return {
      path: join("2026", "01", "15", `rollout-2026-01-15T10-00-00-${id}.jsonl`),
      header: () => [line("session_meta", { id, cwd, base_instructions: { text: prose.sentences(8000) } })],
      prompt: (text) => said("user", "input_text", "user_message", text),
      step({ reasoning, reply, tool }) {
        const last_token_usage = { input_tokens: 30_000, cached_input_tokens: 29_000, output_tokens: 200 };
        const summary = reasoning ? [{ type: "summary_text", text: reasoning }] : [];
        return [
          line("response_item", { type: "reasoning", summary, encrypted_content: prose.hex(800) }),
          ...(reply ? said("assistant", "output_text", "agent_message", reply) : []),
          line("response_item", {
            type: "function_call",
            call_id: tool.id,
            name: tool.name,
            arguments: JSON.stringify(tool.input),
          }),
          line("response_item", { type: "function_call_output", call_id: tool.id, output: tool.output }),
          line("event_msg", {
            type: "token_count",
            info: { last_token_usage, total_token_usage: { total_tokens: ++total } },
          }),
        ];
      },
    };
  },

  pi({ id: sessionId, cwd, prose, now }) {
    let id: string | null = null;
    const entry = (message: object): object => {
      const parentId = id;
      id = prose.hex(8);
      return { type: "message", id, parentId, timestamp: now(), message };
    };
    return {
      path: join(`-${cwd.replace(/[/\\:]/g, "-")}--`, `2026-01-15T10-00-00-000Z_${sessionId}.jsonl`),
      header: () => [{ type: "session", version: 3, id: sessionId, timestamp: now(), cwd }],
      prompt: (text) => [entry({ role: "user", content: [{ type: "text", text }] })],
      step({ reasoning, reply, tool }) {
        const content = [
          { type: "thinking", thinking: reasoning },
          { type: "text", text: reply },
          { type: "toolCall", id: tool.id, name: tool.name, arguments: tool.input },
        ];
        const usage = { input: 4, output: 200, cacheRead: 30_000, cacheWrite: 900, cost: { total: 0.01 } };
        return [
          entry({ role: "assistant", content, provider: "bench", model: "bench", usage, stopReason: "toolUse" }),
          entry({
            role: "toolResult",
            toolCallId: tool.id,
            toolName: tool.name,
            content: [{ type: "text", text: tool.output }],
          }),
        ];
      },
    };
  },
};

function stepOf(prose: Prose): Step {
  const id = `call_${prose.hex(24)}`;
  const file_path = prose.path();
  const tools: (() => Step["tool"])[] = [
    () => ({ id, name: "Read", input: { file_path }, output: prose.code(prose.skewed(300, 12_000)) }),
    () => ({
      id,
      name: "Bash",
      input: { command: prose.sentences(40) },
      output: prose.sentences(prose.skewed(20, 4000)),
    }),
    () => {
      const input = {
        file_path,
        old_string: prose.code(prose.skewed(60, 600)),
        new_string: prose.code(prose.skewed(60, 1500)),
      };
      return { id, name: "Edit", input, output: `The file ${file_path} has been updated.` };
    },
  ];
  return {
    reasoning: prose.between(1, 4) === 1 ? prose.sentences(prose.skewed(100, 1500)) : "",
    reply: prose.between(1, 2) === 1 ? prose.sentences(prose.skewed(60, 1200)) : "",
    tool: (tools[prose.between(0, 2)] as () => Step["tool"])(),
  };
}

export interface WrittenSession {
  path: string;
  bytes: number;
  appendPrompt(text: string): void;
}

/** Below `folder/<agent>`, with its project's folder below `folder/projects`. */
export function writeSession(folder: string, agent: CorpusAgent, seed: number, size: number): WrittenSession {
  const prose = new Prose(seed);
  const cwd = join(folder, "projects", `app-${seed % PROJECTS}`);
  let time = Date.UTC(2026, 0, 1) + seed * 3_600_000;
  const now = (): string => {
    time += 2000;
    return new Date(time).toISOString();
  };
  const writer = WRITERS[agent]({ id: prose.uuid(), cwd, prose, now });
  const path = join(folder, agent, writer.path);
  for (const needed of [cwd, dirname(path)]) mkdirSync(needed, { recursive: true });

  let bytes = 0;
  const append = (records: object[]): void => {
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    bytes += Buffer.byteLength(text);
    appendFileSync(path, text);
  };
  append([...writer.header(), ...writer.prompt(prose.sentences(200))]);
  while (bytes < size) {
    if (prose.between(1, 10) === 1) append(writer.prompt(prose.sentences(prose.skewed(20, 800))));
    append(writer.step(stepOf(prose)));
  }
  return { path, bytes, appendPrompt: (text) => append(writer.prompt(text)) };
}

/** Seven in ten are Claude Code's. Their sizes span two powers of ten. Gives the bytes written. */
export function writeCorpus(folder: string, files: number, totalBytes: number): number {
  const prose = new Prose(0);
  const weights = Array.from({ length: files }, () => prose.skewed(100, 10_000));
  let weightLeft = weights.reduce((sum, weight) => sum + weight);
  let written = 0;
  for (const [index, weight] of weights.entries()) {
    const agent = index % 20 < 14 ? "claude" : index % 20 < 17 ? "codex" : "pi";
    written += writeSession(folder, agent, index + 1, ((totalBytes - written) * weight) / weightLeft).bytes;
    weightLeft -= weight;
  }
  return written;
}

export const rootsOf = (folder: string): { agent: string; dir: string }[] =>
  Object.keys(WRITERS).map((agent) => ({ agent, dir: join(folder, agent) }));
